package text

// The undo cure: its plan, its results and its refusals.
var _ = define(map[string]phrase{
	"cure.undo.label":   {"undo", "撤销"},
	"cure.undo.help":    {"Reverse the last cure, where that is safe", "在安全的前提下撤销上一次处置"},
	"cure.undo.title":   {"Undo the {0} of {1}, by {2}", "撤销 {2} 于 {1} 执行的 {0}"},
	"cure.undo.step":    {"Deletes {0}, each only if its value and its deadline are still as written.", "删除 {0}，前提是各键的值和过期时间仍保持原样。"},
	"cure.undo.pace":    {"It deletes {0} a second, so that their misses do not come all at once.", "每秒删除 {0} 个，以免未命中同时涌来。"},
	"cure.undo.hold":    {"The refreshing stops at its next turn; the longer TTL stays", "刷新将在下一轮停止，已延长的 TTL 保持不变"},
	"cure.undo.earlier": {"To undo the {1} of {2} instead, run undo {0}", "若要改为撤销 {2} 的 {1}，请执行 undo {0}"},
	"cure.undo.back":    {"Apply the cure again.", "重新执行该处置。"},

	"cure.field.entry": {"journal entry", "日志条目"},

	"cure.cmd.remove":     {"UNLINK {0}   (if unchanged)", "UNLINK {0}   （仅当未被改动）"},
	"cure.cmd.switch-off": {"SETRANGE {0} 6 0   (a BF.* filter is replaced by a bitmap that is off)", "SETRANGE {0} 6 0   （BF.* 过滤器会被替换为已关闭的位图）"},

	"cure.risk.undo":      {"The load that the cure kept off MySQL comes back.", "该处置挡住的负载会回到 MySQL。"},
	"cure.risk.undo-warm": {"The misses come back, and deleting a hot key starts a breakdown.", "未命中会重新出现，删除热点键会引发击穿。"},

	"cure.did.undo":       {"Took back {0} {0|key|keys}", "已撤销 {0} 个键"},
	"cure.part.changed":   {"{0} rewritten since and left alone", "{0} 个此后被改写，未改动"},
	"cure.part.not-found": {"{0} rewritten or gone since", "{0} 个此后被改写或已不存在"},

	"cure.no.entry":           {"there is no entry {0} to undo in {1}", "{1} 中没有可撤销的条目 {0}"},
	"cure.no.journal-empty":   {"nothing to undo: no cure has changed these servers under this --name (journal: {0})", "没有可撤销的操作：此 --name 下没有处置改动过这些服务器（日志：{0}）"},
	"cure.no.journal-newer":   {"a later release wrote this entry; upgrade cachetriage to undo it", "该条目由更新的版本写入；请升级 cachetriage 后再撤销"},
	"cure.no.undo-kill":       {"a kill cannot be undone: a killed read cannot be resumed", "kill 无法撤销：被终止的读查询无法恢复"},
	"cure.no.undo-hold":       {"a hold cannot be undone: its old deadline could delete the key at once. To drop the value sooner, delete the key yourself", "hold 无法撤销：恢复原来的过期时间可能立即删除该键。若要提前丢弃该值，请自行删除该键"},
	"cure.no.undo-jitter":     {"a jitter cannot be undone: the old deadlines would restore the wave. The keys expire by themselves", "jitter 无法撤销：恢复原来的过期时间会再次集中过期。这些键会自行过期"},
	"cure.no.undone":          {"it has been undone already", "已经撤销过"},
	"cure.no.undo-too-many":   {"it wrote more than {0} keys, and deleting them would be an avalanche; they expire by themselves", "它写入了超过 {0} 个键，删除会引发雪崩；这些键会自行过期"},
	"cure.no.undo-unrecorded": {"it wrote no value of its own, so there is nothing to take back", "它自己没有写入任何值，没有可撤销的内容"},
	"cure.no.undo-search":     {"the journal is redacted, and Redis holds too many keys to find these among them in a minute; they expire by themselves", "日志已脱敏，而 Redis 的键太多，一分钟内找不到这些键；它们会自行过期"},
	"cure.no.undo-gone":       {"none of its keys is still as written", "它写入的键都已不再保持原样"},
	"cure.no.journal-other":   {"nothing to undo under these addresses. The last cure under others is a {1} on {2}; if that is this cache, run undo {0}", "这些地址下没有可撤销的操作。其他地址下最近的处置是 {2} 上的 {1}；若那就是此缓存，请执行 undo {0}"},
})
