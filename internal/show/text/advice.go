package text

// The items of "Worth fixing".
var _ = define(map[string]phrase{
	"advice.dismissed": {"advice {0} dismissed", "已忽略建议 {0}"},
	"advice.restored":  {"advice {0} restored", "已恢复建议 {0}"},

	"advice.saves.time":           {"{0} of DB time", "{0} 的数据库耗时"},
	"advice.saves.misses":         {"{0} of misses", "{0} 未命中"},
	"advice.saves.reads":          {"{0} of DB reads", "{0} 数据库读取"},
	"advice.saves.misses.at-most": {"up to {0} of misses", "最多 {0} 未命中"},
	"advice.saves.bytes":          {"{0}", "{0}"},
	"advice.saves.keys":           {"{0} keys", "{0} 个键"},
	"advice.saves.stalls":         {"Redis stalls", "Redis 卡顿"},
	"advice.of-reads":             {"They are {0} of the database's reads.", "占数据库读取的 {0}。"},

	"advice.stampede":         {"About {1} requests will pile up at the next expiry of {0}", "{0} 过期时将有约 {1} 个请求同时重建"},
	"advice.stampede.saves":   {"a stampede", "一次击穿"},
	"advice.stampede.reads":   {"Reads of it come at {0}.", "读取速率为 {0}。"},
	"advice.stampede.rebuild": {"A rebuild has taken {0}.", "重建一次曾耗时 {0}。"},
	"advice.stampede.seen":    {"About {0} requests rebuilt it together last time, so no lock guards it.", "上次约有 {0} 个请求同时重建，说明没有锁保护。"},
	"advice.stampede.fix": {
		"Let one request rebuild it while the others wait or get the old value. Until that is deployed, holding the key puts its expiry off.",
		"只让一个请求重建，其余请求等待或使用旧值。在此之前可先给键续期。",
	},

	"advice.uncached":        {"A statement on {0} runs {1} without asking the cache", "对 {0} 的一条查询绕过缓存，速率 {1}"},
	"advice.uncached.time":   {"Each call takes {0}, and together they are {1} of the database's time.", "每次耗时 {0}，合计占数据库耗时的 {1}。"},
	"advice.uncached.misses": {"It runs whether or not the cache misses, which it does at {0}.", "无论缓存是否未命中（{0}），它都会执行。"},
	"advice.uncached.fix": {
		"If its values repeat and its answer may be a few seconds old, cache it. If not, see what EXPLAIN says of its indexes.",
		"若参数经常重复且结果允许延迟几秒，就缓存它；否则用 EXPLAIN 检查索引。",
	},

	"advice.busy":       {"A statement on {0} keeps the database busy, and may be uncached", "对 {0} 的一条查询持续占用数据库，可能没有缓存"},
	"advice.busy.saves": {"DB time", "数据库耗时"},
	"advice.busy.seen":  {"It was caught running {0} times, and is roughly {1} of all that runs.", "有 {0} 次看到它正在执行，约占所有执行中语句的 {1}。"},
	"advice.busy.reads": {
		"Database reads ({0}) outnumber cache misses ({1}). The server does not count this statement, so whether it follows a miss is not known.",
		"数据库读取（{0}）多于缓存未命中（{1}）。服务器没有统计这条语句，因此无法确定它是否由未命中引起。",
	},
	"advice.busy.fix": {
		"If it is not cached yet, and its values repeat, cache it. Otherwise see what EXPLAIN says of its indexes.",
		"若它还没有缓存且参数经常重复，就缓存它；否则用 EXPLAIN 检查索引。",
	},

	"advice.empty":         {"Reads of {0} keep finding no row, at {1}", "对 {0} 的查询查不到记录，速率 {1}"},
	"advice.empty.unnamed": {"Database reads keep finding no row, at {0}", "数据库查询查不到记录，速率 {0}"},
	"advice.empty.calls":   {"It finds no row in {0} of its calls.", "{0} 的调用没有返回任何记录。"},
	"advice.empty.digests": {"With performance_schema on, the statement would be named.", "开启 performance_schema 后可以指出具体语句。"},
	"advice.empty.fix": {
		"If the same ids come again, cache \"no such row\" for a short time. If they never do, check them against a filter first.",
		"若相同的 id 反复出现，就短时间缓存空值；若从不重复，就先用过滤器拦截。",
	},

	"advice.short-ttl":      {"Twice the TTL would save {1} of the misses of {0}", "{0} 的 TTL 加倍后未命中可减少 {1}"},
	"advice.short-ttl.now":  {"Its keys live {0} and miss about {1}. At twice that they would miss about {2}.", "这些键存活 {0}，未命中约 {1}；TTL 加倍后约为 {2}。"},
	"advice.short-ttl.back": {"Of {1} keys that were followed, {0} were filled again within one TTL of expiring.", "跟踪的 {1} 个键中，有 {0} 个在过期后一个 TTL 内被重新写入。"},
	"advice.short-ttl.fix": {
		"Raise the TTL to {0} if values may be that old, or if each change deletes its key.",
		"若数据允许这么旧，或每次修改都会删除对应的键，就把 TTL 提高到 {0}。",
	},

	"advice.alike":       {"About {1} keys of {0} expire within the same 10 s", "{0} 约有 {1} 个键在同一个 10 秒内过期"},
	"advice.alike.saves": {"an expiry wave", "一次集中过期"},
	"advice.alike.share": {"They are {0} of the family, and expire at {1} unless a job renews them first.", "它们占该键族的 {0}，若无任务提前刷新，将于 {1} 过期。"},
	"advice.alike.again": {"Keys that are filled together with one TTL expire together the next time too.", "同时写入且 TTL 相同的键，下一次仍会同时过期。"},
	"advice.alike.fix":   {"Add a random tenth to each TTL where the keys are stored. Jitter spreads those that exist now.", "写入时给 TTL 随机增加一成以内的时间。现有的键可以用打散处理。"},

	"advice.unread":       {"{0} is stored, and hardly ever read back", "{0} 只写入，几乎从不被读取"},
	"advice.unread.heard": {"About {0} stores were heard ({1}), and fewer than one hit for every 50.", "采样到约 {0} 次写入（{1}），每 50 次写入的命中不足一次。"},
	"advice.unread.size":  {"Its {0} keys take {1}.", "共 {0} 个键，占用 {1}。"},
	"advice.unread.fix": {
		"Unless a job reads them at another hour, stop storing them, or take out of the name whatever makes each key new.",
		"若没有其他时段的任务读取它们，就不要再写入，或去掉键名中每次都不同的部分。",
	},

	"advice.versions":        {"{1} of {0} has an old version in its name, and no TTL", "{0} 中有 {1} 的键带旧版本号且没有 TTL"},
	"advice.versions.keys":   {"About {0} keys carry an older version, and will never expire.", "约 {0} 个键带有旧版本号，且永不过期。"},
	"advice.versions.newest": {"Only the newest version is still written, as in {0}.", "只有最新版本仍在写入，例如 {0}。"},
	"advice.versions.fix": {
		"If these keys are a cache, store them with a TTL, so that each new version does not leave the last behind. Delete the old ones once no running release reads them.",
		"若这些键是缓存，写入时请设置 TTL，避免每次换版本都留下旧键。确认没有在运行的版本读取后，再删除旧键。",
	},

	"advice.evictions":         {"Redis is full, and evicts keys at {0}", "Redis 已满，正以 {0} 的速率淘汰键"},
	"advice.evictions.misses":  {"Misses are {0}, and the hit rate is {1}.", "未命中 {0}，命中率 {1}。"},
	"advice.evictions.bound":   {"An evicted key costs one miss if it is wanted again, and nothing if it is not.", "被淘汰的键若再被读取就多一次未命中，否则没有代价。"},
	"advice.evictions.largest": {"The largest family is {0}, with {1}.", "最大的键族是 {0}，占用 {1}。"},
	"advice.evictions.fix":     {"Raise maxmemory above {0}, or store less in the largest families.", "把 maxmemory 调到 {0} 以上，或减少最大键族的数据量。"},

	"advice.evictable.sessions": {"Sessions in {0} share a Redis that evicts", "{0} 中的会话放在会淘汰键的 Redis 上"},
	"advice.evictable.queue":    {"The queue {0} shares a Redis that evicts", "队列 {0} 放在会淘汰键的 Redis 上"},
	"advice.evictable.logins":   {"lost logins", "登录丢失"},
	"advice.evictable.jobs":     {"lost jobs", "任务丢失"},
	"advice.evictable.policy":   {"Redis is {0} full, and {1} may evict these keys.", "Redis 内存已用 {0}，{1} 策略可能淘汰这些键。"},
	"advice.evictable.heard":    {"Their commands show what they are.", "其用途由采样到的命令判定。"},
	"advice.evictable.named":    {"Only their name says what they are.", "其用途仅由键名判定。"},
	"advice.evictable.fix":      {"Move them to a Redis of their own, with maxmemory-policy noeviction.", "把它们迁到单独的 Redis，并设置 maxmemory-policy noeviction。"},

	"advice.big":       {"{0} holds {1} in one key", "{0} 单个键占用 {1}"},
	"advice.big.stall": {"Other clients wait while a key of this size is read whole, stored or deleted.", "整体读取、写入或删除这么大的键时，其他客户端都要等待。"},
	"advice.big.fix":   {"Split it, compress it, or store only what is read. Delete it with UNLINK.", "拆分或压缩它，或只存需要读取的部分。删除时请用 UNLINK。"},

	"advice.slow":            {"{0} keeps blocking Redis, for {1} at a time", "{0} 反复阻塞 Redis，每次 {1}"},
	"advice.slow.on":         {"{0} on {2} keeps blocking Redis, for {1} at a time", "对 {2} 的 {0} 反复阻塞 Redis，每次 {1}"},
	"advice.slow.seen":       {"The slow log has it on {0} occasions since {1}, most lately from {2}.", "自 {1} 起慢日志中出现 {0} 次，最近一次来自 {2}。"},
	"advice.slow.fix":        {"Ask for fewer items at a time, with a range or a cursor such as HSCAN.", "每次少取一些，改用范围或 HSCAN 之类的游标。"},
	"advice.slow.fix.keys":   {"Use SCAN, or keep the names in a set.", "改用 SCAN，或把键名存入集合。"},
	"advice.slow.fix.del":    {"Use UNLINK, which frees the memory in the background.", "改用 UNLINK，它在后台释放内存。"},
	"advice.slow.fix.script": {"Have the script do less in each call: nothing else runs until it ends.", "减少脚本每次调用的工作量：脚本结束前其他命令都无法执行。"},
})
