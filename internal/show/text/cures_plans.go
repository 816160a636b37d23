package text

// The cures: what each plan says.
var _ = define(map[string]phrase{
	"cure.kill.back": {"A killed read cannot be resumed. Its connection stays open; what its request had left to do is up to the application.", "被终止的读查询无法恢复。连接仍然保持；该请求尚未完成的操作由应用决定。"},

	"cure.hold.back": {"None: restoring the old deadline could delete the key at once. It expires by itself, and the application's DEL still works.", "无：恢复原来的过期时间可能立即删除该键。键会自行过期，应用的 DEL 仍然有效。"},

	"cure.jitter.back": {"None: restoring the old deadlines would restore the wave, or delete the keys at once.", "无：恢复原来的过期时间会再次集中过期，甚至立即删除这些键。"},

	"cure.cmd.ids":          {"{0}   (in pages of {1}, by id)", "{0}   （按 ID 分页，每页 {1}）"},
	"cure.cmd.place-json":   {"SET {0} <row as JSON> PX {1}   (if absent)", "SET {0} <JSON 行> PX {1}   （仅当不存在）"},
	"cure.cmd.place-string": {"SET {0} <column> PX {1}   (if absent)", "SET {0} <列值> PX {1}   （仅当不存在）"},
	"cure.cmd.place-hash":   {"HSET {0} <columns>; PEXPIREAT <now + {1} ms>   (if absent)", "HSET {0} <各列>; PEXPIREAT <现在 + {1} ms>   （仅当不存在）"},
	"cure.cmd.keep":         {"PEXPIREAT {0} <deadline>   (if the row is unchanged; else UNLINK)", "PEXPIREAT {0} <过期时间>   （行未变时；否则 UNLINK）"},
	"cure.cmd.marker":       {"SET {0} {1} PX {2}   (if absent)", "SET {0} {1} PX {2}   （仅当不存在）"},

	"cure.risk.node-down":        {"A node is left out, and its keys with it: {0}", "有节点及其上的键被跳过：{0}"},
	"cure.risk.markers-unseen":   {"This account may not read values, so null markers cannot be told from values and would hide new rows for longer. Grant +getrange to leave them alone.", "此账号无权读取值，无法区分空值标记，它们会更久地隐藏新行。授予 +getrange 即可跳过它们。"},
	"cure.risk.grants-unchecked": {"The account's grants could not be checked, so the first write will tell: {0}", "无法预先检查账号的权限，第一次写入时才能确定：{0}"},
	"cure.risk.stale":            {"Where the TTL is the only invalidation, values may be up to {0} older than before.", "若只靠 TTL 失效，数据最多会比原来多陈旧 {0}。"},
})
