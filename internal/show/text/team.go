package text

var _ = define(map[string]phrase{
	"team.by":           {"{0} (by {1})", "{0}（操作人：{1}）"},
	"team.run-by":       {"(by {0})", "（操作人：{0}）"},
	"team.attached":     {"attached", "已连入"},
	"team.to-wall":      {"Back to the wall of all stacks", "返回全部服务的总览"},
	"team.nothing-past": {"Nothing to acknowledge. A finding can be acknowledged once it has ended.", "没有需要确认的故障。故障结束后才能确认。"},
	"team.viewers":      {"viewers", "在看"},

	"team.silent":           {"its collector does not answer", "其采集进程没有响应"},
	"team.stale":            {"no collector for {0}; last state: {1}", "采集进程已退出 {0}；最后状态：{1}"},
	"team.lost":             {"The collector has gone. This screen attaches again when it is back.", "采集进程已退出。它恢复后，本屏幕会自动重新连入。"},
	"team.lost.why":         {"The collector has gone: {0}", "采集进程已退出：{0}"},
	"team.lost.taking-over": {"The collector has gone. This dashboard is taking over.", "采集进程已退出，本仪表盘正在接管。"},
	"team.lost.refused":     {"The collector has gone, and this dashboard cannot take over: {0}", "采集进程已退出，本仪表盘无法接管：{0}"},
	"team.unobeyed":         {"Attached to a collector that runs without {0}.", "所连入的采集进程没有使用 {0}。"},
	"team.muted":            {"Another process posts this stack's findings, so this one posts none.", "另一个进程在推送这组服务器的告警，本进程不再推送。"},
	"team.no-port":          {"Another process has {0}, so this one serves no metrics.", "{0} 已被另一个进程占用，本进程不提供指标。"},
	"team.apart":            {"Watching apart from another collector: {0}", "未能连入另一个采集进程，正在单独监控：{0}"},

	"team.list.name":    {"NAME", "名称"},
	"team.list.owner":   {"RUN BY", "运行用户"},
	"team.list.socket":  {"SOCKET", "套接字"},
	"team.list.servers": {"SERVERS", "服务器"},

	"team.no-accounts":    {"a cure runs with your own accounts: open the dashboard with --redis and --mysql, or use cachetriage fix", "处置使用你自己的账号：请带上 --redis 和 --mysql 打开仪表盘，或使用 cachetriage fix"},
	"team.to-cure":        {"To cure, open the dashboard with your own --redis and --mysql.", "如需处置，请带上你自己的 --redis 和 --mysql 打开仪表盘。"},
	"team.owner-only":     {"only {0}, who runs the collector, can sample commands", "只有运行采集进程的 {0} 才能采样命令"},
	"team.starting":       {"the collector is still starting; try again", "采集进程仍在启动，请重试"},
	"team.unknown":        {"the collector is of an older release, which cannot do that", "采集进程的版本较旧，不支持此操作"},
	"team.failed":         {"not done: {0}", "未执行：{0}"},
	"team.cure.taken":     {"{0} began the same {1} at {2}; wait for its outcome", "{0} 已于 {2} 开始同样的 {1}，请等待其结果"},
	"team.cure.abandoned": {"its outcome is not known: the process that ran it has left", "结果未知：执行它的进程已离开"},
})
