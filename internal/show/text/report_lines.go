package text

// The sentences of watch, its gate and the webhook.
var _ = define(map[string]phrase{
	"out.finding":     {"{0}, {1} confidence: {2}", "{0}，置信度{1}：{2}"},
	"out.cures":       {"cures that fit: {0}", "可用的处置：{0}"},
	"out.gap":         {"cannot see {0}: {1}", "无法观测{0}：{1}"},
	"out.gap.partial": {"sees only part of {0}: {1}", "只能观测部分{0}：{1}"},
	"out.state-time":  {"{0} {1}", "{0} {1}"},
	"out.dropped":     {"{0} more {0|finding is|findings are} not listed.", "另有 {0} 项发现未列出。"},
	"out.hit-rate":    {"Hit rate", "命中率"},
	"out.db-reads":    {"DB reads", "数据库读取"},
	"out.connections": {"MySQL connections", "MySQL 连接数"},
	"out.running":     {"Running statements", "正在执行的语句"},
	"out.redis-ops":   {"Redis operations", "Redis 操作"},
	"out.probe-p99":   {"Probe P99", "探测 P99"},

	"gate.watched":  {"Watched for {0}: {1}", "共观测 {0}：{1}"},
	"gate.metric":   {"{0}: mean {1}, worst {2}", "{0}：平均 {1}，最差 {2}"},
	"gate.finding":  {"{0} {1}, {2} for {3}: {4}", "{0} {1}，{2}，持续 {3}：{4}"},
	"gate.learning": {"Most of the run went on learning the usual levels; a longer --for judges better.", "大部分时间用于学习基线；延长 --for 可使判断更可靠。"},
	"gate.passed":   {"PASSED: nothing met --fail-on {0}", "通过：未触发 --fail-on {0}"},
	"gate.failed":   {"FAILED: --fail-on {0} was met by {1}", "未通过：{1}触发了 --fail-on {0}"},
	"gate.short":    {"could not judge: the run ended before a second poll; give a longer --for", "无法判断：第二次采样前就已结束；请延长 --for"},
	"gate.unseen": {
		"could not judge: nothing was measured for {0} of {1}; check that the servers answer",
		"无法判断：{1}中有 {0}没有任何测量值；请检查服务器是否响应",
	},
	"gate.blind": {"could not judge: blind for {0} of {1}: {2}", "无法判断：{1}中有 {0}无法观测：{2}"},
	"gate.one-server": {
		"could not judge: an incident shows only in Redis and MySQL together, and one was not seen; give --redis and --mysql, or use --fail-on warning",
		"无法判断：判定故障需要同时观测 Redis 和 MySQL，但缺少其一；请提供 --redis 和 --mysql，或改用 --fail-on warning",
	},
	"gate.idle": {
		"could not judge: it saw no traffic; run the load during --for, against these servers",
		"无法判断：没有观测到流量；请在 --for 期间对这些服务器施加负载",
	},

	"hook.opened":         {"{0}: {1}", "{0}：{1}"},
	"hook.updated":        {"{0}, new diagnosis: {1}", "{0}，诊断已更新：{1}"},
	"hook.test":           {"test alert", "测试告警"},
	"hook.test.summary":   {"Someone ran cachetriage test-alert. It says nothing about the servers.", "有人运行了 cachetriage test-alert，与服务器的状况无关。"},
	"hook.test.opened":    {"The receiver took a test alert, posted as {0}.", "接收方已接受测试告警（格式：{0}）。"},
	"hook.test.waiting":   {"It stays open for {0}, so that it can page; Ctrl-C closes it now.", "告警将保持 {0}以便触发呼叫；按 Ctrl-C 立即关闭。"},
	"hook.test.closed":    {"The receiver took its end too.", "接收方也已接受其结束通知。"},
	"hook.repeated":       {"{0} again: {1}; further repeats are merged until it stays away for {2}", "再次{0}：{1}；后续重复将合并，直到连续 {2}不再出现"},
	"hook.closed":         {"ENDED: {0}, after {1}", "已结束：{0}，持续 {1}"},
	"hook.closed.repeats": {"ENDED: {0}, which came {1} times, last at {2}", "已结束：{0}，共出现 {1} 次，最后一次在 {2}"},
	"hook.state":          {"The state is now: {0}.", "当前状态：{0}。"},
	"hook.since":          {"Since {0}", "开始于 {0}"},
	"hook.threshold":      {"threshold crossed", "超过阈值"},
	"hook.blind":          {"the servers cannot be seen", "无法观测服务器"},
})
