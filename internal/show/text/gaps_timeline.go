package text

var _ = define(map[string]phrase{
	"timeline.opened":       {"{0} began: {1}", "{0}开始：{1}"},
	"timeline.changed":      {"{0}, update: {1}", "{0}，最新情况：{1}"},
	"timeline.closed":       {"{0} ended", "{0}已结束"},
	"timeline.closed-after": {"{0} ended after {1}", "{0}已结束，持续 {1}"},
	"timeline.state":        {"state: {0}", "状态：{0}"},
	"timeline.state-why":    {"state: {0}. {1}", "状态：{0}。{1}"},
	"timeline.mark":         {"mark: {0}", "标记：{0}"},
	"timeline.relearn":      {"learning the usual levels afresh", "重新学习基线"},
	"timeline.acknowledged": {"past incidents acknowledged", "已确认过去的故障"},

	"timeline.node-trouble":   {"{0} ({1}): {2}", "{0}（{1}）：{2}"},
	"timeline.node-back":      {"{0} answers again", "{0} 已恢复响应"},
	"timeline.node-restarted": {"{0} restarted", "{0} 已重启"},
	"timeline.node-promoted":  {"{0} became a primary", "{0} 已成为主节点"},
	"timeline.node-demoted":   {"{0} is no longer a primary", "{0} 不再是主节点"},
	"timeline.node-joined":    {"{0} joined", "{0} 已加入"},
	"timeline.node-left":      {"{0} left", "{0} 已移除"},
	"timeline.node-blocked":   {"{0} served nobody else for {1}, while it ran {2} for {3}", "{0} 为 {3} 执行 {2}，期间 {1} 未服务其他客户端"},
	"timeline.more-nodes":     {"{0} more nodes changed", "另有 {0} 个节点发生变化"},
})
