package text

// The cures: why a cure will not go on, and what would change that.
var _ = define(map[string]phrase{
	"cure.bad.choice":    {`{0} cannot be "{1}"; choose from {2}`, "{0} 不能是“{1}”；可选：{2}"},
	"cure.bad.number":    {`{0} cannot be "{1}"; give a whole number from {2} to {3}`, "{0} 不能是“{1}”；请填 {2} 到 {3} 的整数"},
	"cure.bad.duration":  {`{0} cannot be "{1}"; give a time with its unit, from {2} to {3}`, "{0} 不能是“{1}”；请填带单位的时长，范围 {2} 到 {3}"},
	"cure.bad.family":    {"{0} is not a family of keys; write it with one {id}, such as product:{id}", "{0} 不是键族；请写成含一个 {id} 的形式，如 product:{id}"},
	"cure.bad.id-column": {"the type of {0} is unknown; have the query select that column too", "无法确定 {0} 的类型；请让查询同时返回该列"},

	"cure.no.read-only":   {"--read-only allows no write", "--read-only 禁止一切写入"},
	"cure.no.redis":       {"it needs Redis; add --redis", "需要 Redis；请加上 --redis"},
	"cure.no.mysql":       {"it needs MySQL; add --mysql", "需要 MySQL；请加上 --mysql"},
	"cure.no.redis-down":  {"Redis is down, so nothing can be written to it", "Redis 已宕机，无法写入"},
	"cure.no.replica":     {"redis {0} is a replica; give its primary's address", "redis {0} 是从节点；请提供主节点地址"},
	"cure.no.slot":        {"no primary serves the slot of {0}; wait for the failover", "没有主节点负责 {0} 所在的槽；请等待主从切换"},
	"cure.no.failover":    {"redis {0} is no longer the primary of these keys; wait for the failover to end, then plan again", "redis {0} 已不再是这些键的主节点；请等切换结束后重新生成计划"},
	"cure.no.restarted":   {"redis {0} is not the process that the plan saw: it restarted or was replaced; plan again", "redis {0} 已不是生成计划时的进程（已重启或被替换）；请重新生成计划"},
	"cure.no.clock":       {"the clock of redis {0}, or this machine's, has jumped since the plan; plan again", "生成计划后 redis {0} 或本机的时钟发生了跳变；请重新生成计划"},
	"cure.no.late":        {"redis {0} stalled, and the writes that it ran late refused themselves; plan again", "redis {0} 卡顿，迟到的写入已自行放弃；请重新生成计划"},
	"cure.no.unknown":     {"redis {0} did not answer, so whether the last writes landed is unknown; none can land any more, and it is safe to run this again", "redis {0} 未响应，最后一批写入是否生效未知；它们不会再生效，可以安全地重试"},
	"cure.no.room":        {"redis {0} uses {1} of {2}, and {3} more would pass {4} of it and evict live keys; free memory or raise maxmemory", "redis {0} 已用 {1}（上限 {2}），再写入 {3} 会超过 {4} 并淘汰现有的键；请释放内存或调高 maxmemory"},
	"cure.no.evicting":    {"redis {0} has begun to evict keys ({1} since the plan), and more writes would evict more; free memory or raise its limit", "redis {0} 已开始淘汰键（生成计划以来 {1} 个），继续写入会淘汰更多；请释放内存或调高上限"},
	"cure.no.server":      {"only the application knows which Redis this belongs on; set server to one of {0}", "只有应用知道该写到哪个 Redis；请把 server 设为以下之一：{0}"},
	"cure.no.acl":         {"it lacks a grant; run ACL SETUSER {0} {1} (and allow these keys)", "缺少权限；请执行 ACL SETUSER {0} {1}（并允许访问这些键）"},
	"cure.no.acl-any":     {"{0}. This cure needs {1} on its keys", "{0}。此处置需要对相关键有 {1} 权限"},
	"cure.no.grant":       {"it lacks a grant; run {0}", "缺少权限；请执行 {0}"},
	"cure.no.sql-replica": {"mysql {0} is read-only or replicating, and may give old rows; give the primary as the first --mysql", "mysql {0} 是只读库或从库，可能返回旧数据；请把主库作为第一个 --mysql"},
	"cure.no.journal":     {"the journal cannot be written, and no cure runs without it: {0}; see --state-dir", "无法写入操作日志，因此不能执行处置：{0}；参见 --state-dir"},

	"cure.no.keys":          {"no key is named; give one", "未指定键；请填写"},
	"cure.no.family":        {"no family of keys is named; give one, such as product:{id}", "未指定键族；请填写，如 product:{id}"},
	"cure.no.too-many":      {"{0} keys are named, and the cap is {1}", "指定了 {0} 个键，上限是 {1}"},
	"cure.no.long-key":      {"a key of {0} bytes or more may have been cut short, and cannot be cured", "达到 {0} 字节的键可能已被截断，无法处置"},
	"cure.no.one-family":    {"{0} is not of the family {1}; take one family at a time", "{0} 不属于键族 {1}；一次只能处理一个键族"},
	"cure.no.finds-nothing": {"the query finds no row for any live key of {0}, so it reads the wrong table or column; correct it", "该查询找不到 {0} 任何现存键对应的行，表或列有误；请修正"},

	"cure.no.eviction":  {"keys are being evicted, which a longer TTL does not prevent", "键正被淘汰，延长 TTL 无济于事"},
	"cure.no.sensitive": {"{0} reads like a lock, a login or a rate limit, whose TTL is a safeguard", "{0} 看起来像锁、登录凭证或限流计数，其 TTL 是安全保障"},
})
