package text

// The null cure: its plan, its results and its refusals.
var _ = define(map[string]phrase{
	"cure.null.label": {"null markers", "缓存空值"},
	"cure.null.help":  {"Write null markers for ids that have no row", "为确认不存在的 ID 写入空值标记"},
	"cure.null.title": {"Mark {0} as absent", "将 {0} 标记为不存在"},
	"cure.null.step":  {"Writes {0} {0|marker|markers} for {1}, checks again on the primary that there is no row, and only then keeps {0|it|them} for up to {2}.", "先写入 {0} 个标记并仅保留 {1}，再到主库确认没有该行，才保留最多 {2}。"},
	"cure.null.exist": {"Left out, since the row exists: {0}", "数据行存在，已跳过：{0}"},
	"cure.null.next":  {"Left out, since ids just above the largest are the next rows: {0}", "略大于最大 ID 的即将被使用，已跳过：{0}"},
	"cure.null.back":  {"undo deletes the markers that are still as written.", "undo 会删除仍保持原样的标记。"},

	"cure.risk.null-unverified": {"The query is trusted unverified. If it reads the wrong table or column, the markers hide rows that exist.", "该查询未经证实即被信任。若表或列有误，标记会隐藏实际存在的行。"},
	"cure.risk.null":            {"A row inserted with one of these ids is hidden for up to {0}, unless its writer deletes the key.", "若之后插入这些 ID 的行且写入方不删除键，该行最多会被隐藏 {0}。"},

	"cure.did.null":     {"Wrote {0} {0|marker|markers} for up to {1}", "已写入 {0} 个标记，最多保留 {1}"},
	"cure.part.has-row": {"{0} left out as the row exists now", "{0} 个因数据行已存在而跳过"},

	"cure.no.null":            {`no marker is configured for these keys; if the application understands one, add null = "…" to their [[cache]] entry`, `这些键未配置空值标记；若应用能识别，请在其 [[cache]] 配置中加上 null = "…"`},
	"cure.no.random-ids":      {"random ids never repeat, so markers would only use memory", "随机 ID 不会重复，空值标记只会浪费内存"},
	"cure.no.null-hash":       {"the keys of {0} are not strings, so a marker would give the application WRONGTYPE", "{0} 不是字符串类型，写入标记会使应用收到 WRONGTYPE"},
	"cure.no.null-unverified": {"the query finds a row for {1} of {2} live keys of {0}, so it may read the wrong table or column, and markers would hide rows that exist; correct it, or set unverified", "{0} 的 {2} 个现存键中，该查询只找到 {1} 个对应的行，表或列可能有误，标记会隐藏实际存在的行；请修正查询，或设置 unverified"},
	"cure.no.none-absent":     {"no marker may be written. {0}", "不能写入任何标记。{0}"},
})
