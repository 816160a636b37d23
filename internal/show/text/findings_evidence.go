package text

// A finding's evidence, and the decision table.
var _ = define(map[string]phrase{
	"evidence.hit-rate":     {"hit rate {0} → {1}", "命中率 {0} → {1}"},
	"evidence.misses":       {"misses {0} → {1}", "未命中 {0} → {1}"},
	"evidence.hits":         {"hits {0} → {1}", "命中 {0} → {1}"},
	"evidence.fills":        {"fills {0} → {1}", "回填 {0} → {1}"},
	"evidence.lookups":      {"Redis lookups {0} → {1}", "Redis 查询 {0} → {1}"},
	"evidence.reads":        {"DB reads {0} → {1}", "数据库读取 {0} → {1}"},
	"evidence.running":      {"statements running {0} → {1}", "执行中的语句 {0} → {1}"},
	"evidence.refused":      {"MySQL refuses connections at {0}", "MySQL 以 {0} 拒绝连接"},
	"evidence.empty.more":   {"empty results up by {0}", "空结果多出 {0}"},
	"evidence.markers.size": {"empty results are cached, in new keys at {0}: about {1} an hour", "空结果被缓存：新键 {0}，约每小时 {1}"},
	"evidence.markers":      {"new keys at {0}, yet the misses go on", "新键以 {0} 写入，未命中却没有减少"},
	"evidence.refills":      {"refills up by {0}", "回填的键多出 {0}"},
	"evidence.stampedes":    {"stampedes on {0}", "被大量并发重建的键：{0}"},
	"evidence.removed-by":   {"the command came from {0}", "该命令来自 {0}"},
	"evidence.no-calm":      {"no calm to compare with", "没有平稳时段可供对比"},
	"evidence.rebuild":      {"a rebuild takes {0}", "重建一次需要 {0}"},
	"evidence.pile":         {"{0} identical reads running, the oldest {1}", "{0} 条相同的查询在执行，最久 {1}"},
	"evidence.state":        {"their state is “{0}”", "其状态为“{0}”"},
	"evidence.shards":       {"{0} of {1} {1|primary|primaries} not serving", "{1} 个主节点中有 {0} 个不可用"},
	"evidence.headless":     {"{0} without a primary", "无主节点 {0}"},
	"evidence.cohort":       {"{0} of the family expires in the same {1}", "该键族的 {0} 在同一个 {1}内过期"},
	"evidence.sampled":      {"seen in {0} of the {1} keys sampled", "抽样的 {1} 个键中有 {0} 个"},

	"table.change": {"{0} → {1}", "{0} → {1}"},
	"table.value":  {"{0}", "{0}"},
})
