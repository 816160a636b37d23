package text

// The cures: the names of the cures, their fields and their outcomes.
var _ = define(map[string]phrase{
	"cure.plain": {"{0}", "{0}"},
	"cure.named": {"{0}: {1}", "{0}：{1}"},
	"cure.and":   {"{0}, {1}", "{0}，{1}"},
	"cure.more":  {"{0} and {1} more", "{0} 及另外 {1} 个"},
	"cure.error": {"{0}", "{0}"},

	"cure.field.keys":       {"keys", "键"},
	"cure.field.pattern":    {"key pattern", "键模式"},
	"cure.field.family":     {"family, with {id}", "键族（含 {id}）"},
	"cure.field.query":      {"query, with one ?", "查询（含一个 ?）"},
	"cure.field.encoding":   {"encoding", "编码"},
	"cure.field.ids":        {"query of all ids", "查询全部 ID"},
	"cure.field.ttl":        {"TTL", "TTL"},
	"cure.field.rate":       {"keys a second", "每秒键数"},
	"cure.field.unverified": {"trust it unverified", "未经比对也信任"},
	"cure.field.server":     {"Redis server", "Redis 服务器"},

	"cure.outcome.measuring":       {"measuring", "验证中"},
	"cure.outcome.worked":          {"worked", "有效"},
	"cure.outcome.no-effect":       {"no effect", "无效"},
	"cure.outcome.ended-by-itself": {"ended by itself", "自行恢复"},
	"cure.outcome.cannot-tell":     {"cannot tell", "无法判断"},
	"cure.outcome.stopped":         {"stopped", "已停止"},
	"cure.outcome.failed":          {"failed", "失败"},
	"cure.outcome":                 {"{0}: {1}", "{0}：{1}"},
	"cure.event.proved":            {"{0} · {1}", "{0} · {1}"},

	"cure.sheet.server":   {"Server", "服务器"},
	"cure.sheet.steps":    {"Does", "操作"},
	"cure.sheet.commands": {"Commands", "命令"},
	"cure.sheet.risks":    {"Risk", "风险"},
	"cure.sheet.back":     {"Way back", "回退"},
	"cure.sheet.needless": {"Nothing to do: {0}.", "无需处理：{0}。"},
	"cure.sheet.dry":      {"Nothing was changed. Add --yes to apply this plan.", "未做任何更改。加上 --yes 即可执行此计划。"},

	"cure.flag.family":     {"the `PATTERN` of the keys, where its {id} is not plain to see", "键的模式 `PATTERN`，用于 {id} 不明显时"},
	"cure.flag.query":      {"the `SELECT` of one row, with one ? for the id", "读取一行的 `SELECT`，用一个 ? 代表 ID"},
	"cure.flag.encoding":   {"the `FORM` of a cached row: json, hash or string", "缓存行的形式 `FORM`：json、hash 或 string"},
	"cure.flag.ids":        {"the `SELECT` of every id", "查询全部 ID 的 `SELECT`"},
	"cure.flag.ttl":        {"the `TIME` for which what is written lives", "写入内容的存活时间 `TIME`"},
	"cure.flag.rate":       {"at most `N` keys a second", "每秒最多 `N` 个键"},
	"cure.flag.unverified": {"trust the query though there is no live key to check it against", "没有现存的键可比对时仍信任该查询"},
	"cure.flag.server":     {"of several independent servers, the `ADDRESS` to write to", "有多台独立服务器时要写入的地址 `ADDRESS`"},
})
