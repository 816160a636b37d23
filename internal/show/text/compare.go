package text

// The sentences of compare.
var _ = define(map[string]phrase{
	"compare.verdict.improved":     {"BETTER: {0}.", "已改善：{0}。"},
	"compare.verdict.unchanged":    {"NO CHANGE: {0}.", "无变化：{0}。"},
	"compare.verdict.regressed":    {"WORSE: {0}.", "已退化：{0}。"},
	"compare.verdict.inconclusive": {"CANNOT TELL: {0}.", "无法判断：{0}。"},

	"compare.and":      {"{0}; {1}", "{0}；{1}"},
	"compare.same":     {"the database did about the same work per 1,000 {0}", "每千次{0}的数据库负载基本相同"},
	"compare.went":     {"{0} went from {1} to {2}", "{0}从 {1} 变为 {2}"},
	"compare.went.per": {"{0} went from {1} to {2} per 1,000 {3}", "每千次{3}的{0}从 {1} 变为 {2}"},
	"compare.new":      {"the {0} finding is new", "新出现{0}"},
	"compare.remains":  {"the {0} finding is still there", "{0}仍然存在"},
	"compare.gone":     {"the {0} finding is gone", "{0}已消失"},
	"compare.cut":      {"a cache's TTL was cut from {0} to {1}", "一个缓存的 TTL 从 {0}缩短为 {1}"},

	"compare.idle":  {"{0} shows no load; watch both servers while the test runs", "{0} 中没有负载；请在压测期间观测两个服务器"},
	"compare.short": {"only {0} of load is left after the warm-up, and {1} is needed; run both tests for longer", "除去预热后负载只有 {0}，至少需要 {1}；请延长两次压测"},
	"compare.blind": {"{0} saw both Redis and MySQL for only {1} of the time; cachetriage report says why", "{0} 只有 {1} 的时间同时观测到 Redis 和 MySQL；原因见 cachetriage report"},
	"compare.light": {"{0} has only {1} {2}, and {3} are needed; run both tests for longer", "{0} 只有 {1} 次{2}，至少需要 {3} 次；请延长两次压测"},
	"compare.noisy": {"DB reads vary so much that a rise by half could be hidden; run both tests for longer, over five TTLs or more", "数据库读取波动太大，即使增加一半也可能看不出；请延长两次压测，使其覆盖五个以上 TTL"},
	"compare.cold":  {"only {0} began with a cold cache; flush it before both tests, or warm it before both", "只有 {0} 从冷缓存开始；请在两次压测前都清空缓存，或都先预热"},

	"compare.lengths":        {"one load lasted {0} and the other {1}; run both for the same time", "两次负载分别持续 {0}和 {1}；请使用相同的时长"},
	"compare.loads.requests": {"requests went from {0} to {1}, which may explain or hide a change; send both tests at one fixed rate", "请求速率从 {0} 变为 {1}，可能造成或掩盖变化；请以相同的固定速率压测"},
	"compare.loads.lookups": {
		"cache lookups went from {0} to {1}, by another load or by the code; send both tests at one fixed rate, and watch with --access-log",
		"缓存查找速率从 {0} 变为 {1}，可能是负载不同，也可能是代码所致；请以相同的固定速率压测，并使用 --access-log 观测",
	},

	"compare.unit.requests": {"requests", "请求"},
	"compare.unit.lookups":  {"cache lookups", "缓存查找"},
	"compare.rate.requests": {"Requests", "请求"},
	"compare.rate.lookups":  {"Lookups", "缓存查找"},

	"compare.measure.hit_rate":        {"Hit rate", "命中率"},
	"compare.measure.db_reads":        {"DB reads", "数据库读取"},
	"compare.measure.db_rows_read":    {"DB rows read", "数据库读取行数"},
	"compare.measure.db_seconds":      {"DB time", "数据库耗时"},
	"compare.measure.failed_requests": {"5xx answers", "5xx 响应"},

	"compare.change.worse":    {"WORSE", "变差"},
	"compare.change.better":   {"better", "改善"},
	"compare.change.slight":   {"slight", "轻微"},
	"compare.change.noise":    {"within noise", "噪声范围内"},
	"compare.change.unjudged": {"few readings", "读数太少"},

	"compare.began":      {"Load began", "负载开始"},
	"compare.lasted":     {"Lasted", "持续"},
	"compare.run":        {"Run", "来源"},
	"compare.per":        {"Per 1,000 {0}", "每千次{0}"},
	"compare.before":     {"Before", "之前"},
	"compare.after":      {"After", "之后"},
	"compare.rise":       {"Change ± noise", "变化 ± 噪声"},
	"compare.points":     {"{0} ± {1} pt", "{0} ± {1} 点"},
	"compare.percent":    {"{0}% ± {1}%", "{0}% ± {1}%"},
	"compare.estimated":  {"{0}, estimated", "{0}（估算）"},
	"compare.times":      {"{0} × {1}", "{0} × {1}"},
	"compare.from-to":    {"{0} → {1}", "{0} → {1}"},
	"compare.calls":      {"Calls", "调用"},
	"compare.time":       {"DB time", "数据库耗时"},
	"compare.statements": {"Statements that changed most", "变化最大的语句"},
	"compare.events":     {"Key events", "键事件"},
	"compare.ttl":        {"Longest TTL", "最长 TTL"},
	"compare.families":   {"Families that changed most", "变化最大的键族"},

	"compare.note.window":     {"Compared {0} of each load, after {1} of warm-up. Counts and times are per 1,000 {2}.", "比较了每次负载在 {1}预热之后的 {0}。次数和耗时均按每千次{2}计。"},
	"compare.note.lookups":    {"A change of code can itself alter the lookups. Watch both runs with --access-log to count requests.", "代码变更本身可能改变查找次数。两次都使用 --access-log 观测即可按请求计。"},
	"compare.note.no-digests": {"Without digests, times are estimated from what was seen running, and quick statements are not listed.", "没有语句摘要，耗时按观测到的执行中语句估算，快速语句不会列出。"},
	"compare.note.sampled":    {"Statements and families rest on a part of the polls only. A --record file keeps every poll.", "语句和键族只基于部分采样。--record 文件会保留每次采样。"},
})
