package text

// The jitter cure: its plan, its results and its refusals.
var _ = define(map[string]phrase{
	"cure.jitter.label":      {"spread the expiry", "打散过期时间"},
	"cure.jitter.help":       {"Spread the expiry of keys that would all expire together", "打散将同时过期的一批键"},
	"cure.jitter.title":      {"Spread the expiry of {0}", "打散 {0} 的过期时间"},
	"cure.jitter.shape":      {"Matched {0}: about {1} with a TTL, from {2} to {3} left.", "匹配到 {0}：约 {1} 个带 TTL，剩余 {2} 至 {3}。"},
	"cure.jitter.left-out":   {"Leaves out about {0} that hold a null marker, or read like a lock, a login or a rate limit.", "跳过约 {0} 个空值标记，或看起来像锁、登录凭证、限流计数的键。"},
	"cure.jitter.companions": {"Gives the same expiry to each key's companion in {0}, which is named after it and expires with it.", "{0} 中的配套键以对应的键命名并与之同时过期，因此设为相同的过期时间。"},
	"cure.jitter.step":       {"Spreads about {0} keys of {1} that expire between {2} and {3} over the {4} after that.", "把 {1} 中在 {2} 至 {3} 过期的约 {0} 个键打散到其后的 {4} 内。"},

	"cure.field.shape":  {"key shape", "键的形状"},
	"cure.field.from":   {"expiring from", "过期时间起"},
	"cure.field.to":     {"expiring until", "过期时间止"},
	"cure.field.spread": {"spread over", "打散范围"},
	"cure.flag.shape":   {"of the kinds of key that the glob matches, the `PATTERN` to touch", "在匹配到的几种键中，要处理的模式 `PATTERN`"},
	"cure.flag.from":    {"touch keys that expire from `TIME`: 14:05:00, or 5m from now; otherwise the densest wave", "处理自 `TIME`（14:05:00，或 5m 之后）起过期的键；否则取最密集的一批"},
	"cure.flag.to":      {"touch keys that expire until `TIME`", "处理在 `TIME` 之前过期的键"},
	"cure.flag.spread":  {"spread them over `TIME` (a tenth of the TTL, from 1m to 1h)", "打散到 `TIME` 内（TTL 的十分之一，1m 至 1h）"},

	"cure.cmd.scan":   {"SCAN … MATCH {0}   (up to {1})", "SCAN … MATCH {0}   （最多 {1}）"},
	"cure.cmd.jitter": {"PEXPIREAT <key> <{0} + up to {1}>   (if it expires in the window)", "PEXPIREAT <键> <{0} + 最多 {1}>   （仅当在窗口内过期）"},

	"cure.did.jitter":       {"Spread {0} {0|key|keys} from {1} to {2}", "已将 {0} 个键打散到 {1} 至 {2}"},
	"cure.part.outside":     {"{0} now expiring outside the window", "{0} 个已不在窗口内过期"},
	"cure.part.no-ttl":      {"{0} now without a TTL", "{0} 个已没有 TTL"},
	"cure.proof.none-moved": {"no key of {0} was left to move", "{0} 已没有可打散的键"},

	"cure.bad.time":        {`{0} cannot be "{1}"; give a time such as 14:05:00 or 2026-01-05 14:05:00, or one from now such as 5m`, "{0} 不能是“{1}”；请填 14:05:00、2026-01-05 14:05:00 这样的时间，或 5m 这样的相对时间"},
	"cure.bad.window":      {"the window must end after it begins, and be no longer than a day", "窗口的结束须晚于开始，且不超过一天"},
	"cure.no.no-match":     {"no key with a TTL matches {0}", "没有带 TTL 的键匹配 {0}"},
	"cure.no.shape":        {"set shape to the one kind of key that caches rows; the pattern matches {0}", "请把 shape 设为缓存数据行的那一种键；该模式匹配到 {0}"},
	"cure.no.wave":         {"no wave: the expiry of {0} is spread already, and {1} more would change little; to insist, give from and to, or a longer spread", "没有集中过期：{0} 的过期时间已经分散，再打散 {1} 作用不大；如仍要执行，请指定 from 和 to，或加大 spread"},
	"cure.no.window-empty": {"no key of {0} expires in that window any more", "{0} 已没有键在该窗口内过期"},
})
