package text

// The shed cure: its plan, its results and its refusals.
var _ = define(map[string]phrase{
	"cure.shed.label":   {"shed load", "降级"},
	"cure.shed.help":    {"Set the application's degrade flag, with a TTL", "设置应用的降级开关，带 TTL"},
	"cure.shed.title":   {"Set {0} for {1}", "设置 {0}，持续 {1}"},
	"cure.shed.step":    {"Sets the degrade flag, unless it is set. It ends by itself after {0}.", "若降级开关尚未设置则设置它，{0} 后自动失效。"},
	"cure.shed.back":    {"undo deletes the flag if it is still as written.", "若开关仍保持原样，undo 会删除它。"},
	"cure.shed.left":    {"{1} ({0} left)", "{1}（还剩 {0}）"},
	"cure.shed.expired": {"{0} has expired, so the load is no longer shed", "{0} 已过期，不再降级"},
	"cure.shed.gone":    {"{0} was deleted or evicted {1} early, so the load is no longer shed", "{0} 提前 {1} 被删除或淘汰，不再降级"},

	"cure.risk.shed":         {"Users get the application's fallback. All the load returns when the flag ends.", "用户会看到应用的降级内容。开关失效时全部负载会回来。"},
	"cure.risk.flag-evicted": {"This Redis evicts keys, and may evict the flag early.", "此 Redis 会淘汰键，开关可能被提前淘汰。"},

	"cure.did.shed": {"Set {0} until {1}", "已设置 {0}，到 {1} 失效"},

	"cure.no.shed":       {`no flag is configured; if the application reads one, add shed = { key = "…", value = "…" } to the config file`, `未配置降级开关；若应用会读取，请在配置文件中加上 shed = { key = "…", value = "…" }`},
	"cure.no.flag-set":   {"{0} is set already", "{0} 已经设置"},
	"cure.no.flag-other": {"{0} has been set by someone else, and is never overwritten", "{0} 已被他人设置，不会覆盖"},
})
