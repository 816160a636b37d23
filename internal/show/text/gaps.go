package text

import "github.com/cachetriage/cachetriage/internal/shared/triage"

// IsToPaste reports whether the sentence ends in a command for the reader to paste, and so must be printed whole, on one line.
func IsToPaste(m triage.Msg) bool { return m.SamePhrase(triage.M("remedy.run", triage.Name(""))) }

var _ = define(map[string]phrase{
	// The argument of these is the connection's own account, which is in English.
	"node.down":   {"{0}", "无法连接：{0}"},
	"node.silent": {"{0}", "没有响应：{0}"},
	"node.busy":   {"{0}", "被脚本阻塞：{0}"},
	"node.full":   {"{0}", "连接数已满：{0}"},
	"node.denied": {"{0}", "访问被拒绝：{0}"},
	"node.error":  {"{0}", "返回了错误：{0}"},

	"node.late":    {"no answer within {0}", "{0} 内没有响应"},
	"node.crashed": {"a bug in cachetriage cost this poll; please report it: {0}", "cachetriage 自身的缺陷导致本次轮询丢失，请向我们报告：{0}"},
	"node.loading": {"it is loading its data and serves no keys yet", "正在加载数据，尚不能提供缓存"},
	"node.http":    {"it answers with status {0}", "返回状态码 {0}"},
	"node.remedy":  {"{0}; {1}", "{0}；{1}"},

	"gap.not-given":       {"no address was given", "未提供地址"},
	"gap.no-primary":      {"only replicas are watched", "只观测了从节点"},
	"gap.node":            {"{0}: {1}", "{0}：{1}"},
	"gap.node-problem":    {"{0}: {1}", "{0}：{1}"},
	"gap.failed":          {"reading failed: {0}", "读取失败：{0}"},
	"gap.forbidden":       {"this user may not run {0}", "当前用户无权执行 {0}"},
	"gap.forbidden-table": {"this user may not read {0}", "当前用户无权读取 {0}"},
	"gap.unsupported":     {"this server does not offer {0}", "该服务器不提供 {0}"},
	"gap.proxy":           {"this address answers but gives no statistics, as a proxy does", "该地址有响应但不提供统计信息，可能是代理"},
	"gap.rotates":         {"{0} has led to different servers, so only one of them is seen at a time", "{0} 先后指向不同的服务器，同一时刻只能看到其中一台"},
	"gap.topology":        {"the list of nodes may be out of date: {0}", "节点列表可能已过时：{0}"},
	"gap.no-commandstats": {"this server does not count commands by name, so fills and flushes are unknown", "该服务器不按命令统计，无法得知回填和清空"},
	"gap.spaced":          {"read only every {0}, to keep the server's cost within budget", "为控制服务器开销，每 {0} 才读取一次"},

	"gap.tracking-narrowed":        {"keys that MySQL does not fill are left out, to keep Redis's cost within budget: {0}", "为控制 Redis 开销，已略去不由 MySQL 回填的键：{0}"},
	"gap.brief-stampedes":          {"a brief stampede may be missed; {0}", "可能漏掉短暂的缓存击穿；{0}"},
	"gap.tracking-windowed":        {"events are heard only part of the time, to keep Redis's cost within budget", "为控制 Redis 开销，只在部分时间监听事件"},
	"gap.tracking-windowed-memory": {"writes are heard only part of the time, since Redis has little memory to spare", "Redis 剩余内存不多，只在部分时间监听写入"},
	"gap.tracking-memory":          {"Redis has too little memory to spare, so a burst of events could make it evict keys or refuse writes", "Redis 剩余内存太少，突发的事件可能导致键被淘汰或写入被拒绝"},
	"gap.tracking-behind":          {"Redis's events came late, as on a slow link or in a stall, so listening has paused", "Redis 的事件迟到（如链路慢或 Redis 卡顿），已暂停监听"},
	"gap.tracking-shared":          {"events are heard only part of the time, since {0} watchers share Redis's budget", "{0} 个观测者共用 Redis 的开销预算，只在部分时间监听事件"},
	"gap.misses-off":               {"Redis does not publish miss events", "Redis 未发布未命中事件"},
	"gap.sampling-replicas":        {"reads on replicas are not heard, since a replica cannot end MONITOR by itself", "从节点无法自行结束 MONITOR，因此听不到从节点上的读取"},
	"gap.stream-needs-lease":       {"{0}, so a stream that froze could fill Redis's memory", "{0}，事件流一旦卡住可能占满 Redis 的内存"},
	"gap.stream-memory-unknown":    {"Redis does not say how much memory it has free, so listening is not known to be safe", "Redis 未提供剩余内存，无法确认监听是否安全"},
	"gap.quota":                    {"watching may send only {0} {0|command|commands} a second", "观测每秒最多只能发送 {0} 条命令"},
	"gap.survey-no-count":          {"this server gives no count of its keys", "该服务器不提供键的数量"},
	"gap.survey-databases":         {"{0} {0|database|databases} with keys {0|is|are} not sampled", "有 {0} 个含键的数据库未被抽样"},
	"gap.survey-slowed":            {"keys are sampled more slowly, to keep Redis's cost within budget", "为控制 Redis 开销，已放慢抽样"},

	"gap.own-threads":      {"this user sees only its own connections", "当前用户只能看到自己的连接"},
	"gap.processlist-cut":  {"the server cuts running statements at 1,024 bytes, so the table and the id of a longer one may be lost", "服务器将正在执行的语句截断为 1,024 字节，更长语句的表名和 ID 可能丢失"},
	"gap.schema-off":       {"performance_schema is off", "performance_schema 未开启"},
	"gap.digests-off":      {"the server keeps no statement digests", "服务器未记录语句摘要"},
	"gap.digests-full":     {"the digest table is full, so new kinds of statement go unnamed", "摘要表已满，新出现的语句无法识别"},
	"gap.prepared-off":     {"the server does not count prepared statements one by one", "服务器未分别统计各预处理语句"},
	"gap.prepared-short":   {"the application closes each prepared statement at once, which leaves no count of it", "应用执行后立即关闭预处理语句，服务器不保留其统计"},
	"gap.rows-sent-costly": {"the count of rows sent is read only now and then, to keep the server's cost within budget", "为控制服务器开销，返回行数只是间或读取"},

	"remedy.flag":        {"pass {0}", "请指定 {0}"},
	"remedy.run":         {"run {0}", "请执行 {0}"},
	"remedy.primary":     {"give the primary's address with --redis", "请用 --redis 指定主节点"},
	"remedy.nodes":       {"give the address of each server behind it", "请指定其背后各台服务器的地址"},
	"remedy.free-memory": {"keep {0} of Redis's maxmemory free", "请让 Redis 的 maxmemory 留出 {0} 空闲"},
	"remedy.info":        {"let this user read maxmemory in INFO", "请允许当前用户通过 INFO 读取 maxmemory"},
	"remedy.trace":       {"press t, or run cachetriage fix trace", "请按 t，或运行 cachetriage fix trace"},
	"remedy.quota":       {"raise --redis-max-commands", "请调大 --redis-max-commands"},
	"remedy.schema":      {"set performance_schema = ON in the server's options and restart it", "请在服务器配置中设置 performance_schema = ON 并重启"},
	"remedy.digests":     {"raise performance_schema_digests_size and restart the server", "请调大 performance_schema_digests_size 并重启服务器"},
	"remedy.prepared":    {"keep prepared statements open, or let the driver fill in the values", "请复用预处理语句，或让驱动在客户端填入参数"},
})
