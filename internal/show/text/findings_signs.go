package text

import (
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Reason is one sign of a finding as plain evidence. Joined, its parts make a sentence.
type Reason struct {
	Seen    triage.Msg // "misses are up"
	Figures triage.Msg // " (14/s → 71/s)"; may be empty
	So      triage.Msg // ", so the cache lacks what is asked for"; may be empty
}

// saidBetterBy gives, for a sign, the one that says the same and more.
var saidBetterBy = map[string]string{
	"sign.wanted-by-many": "sign.filled-by-many",
	"sign.few-misses.not": "sign.misses-match",
	"sign.some-empty.not": "sign.rows",
}

// WithoutRepeats leaves out the checks that would tell a reader nothing new.
func WithoutRepeats(checks []triage.Check) []triage.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c triage.Check) bool {
		better, has := saidBetterBy[c.Question.ID]
		return has && slices.ContainsFunc(checks, func(other triage.Check) bool { return other.Question.ID == better })
	})
}

// ReasonOf words a check. Those of the first release's recordings hold a question, with the answer for figures.
func ReasonOf(c triage.Check) Reason {
	r := Reason{Seen: c.Question}
	if !c.Seen.Empty() {
		r.Figures = triage.M("reason.figures", triage.Sub(c.Seen))
	}
	so := triage.Msg{ID: c.Question.ID + ".so"}
	switch _, known := phrases[so.ID]; {
	case c.Support == triage.Against:
		r.So = triage.M("reason.against")
	case c.Support == triage.For && known:
		r.So = triage.M("reason.so", triage.Sub(so))
	}
	return r
}

// The signs of the decision table. ID says that a sign was seen, and ID.not that it was not.
// Either may have a .so, which says what that points to.
var _ = define(map[string]phrase{
	"reason.figures": {" ({0})", "（{0}）"},
	"reason.so":      {", {0}", "，{0}"},
	"reason.against": {", which leaves some doubt", "，这一点存疑"},
	"reason.unknown": {"cannot tell whether {0}", "无法确认：{0}"},

	"sign.more":           {"{0} more", "增加 {0}"},
	"sign.with-traffic":   {"{0} → {1}, in step with the traffic", "{0} → {1}，与流量同步"},
	"sign.of":             {"{0} of {1}", "{1} 中有 {0}"},
	"sign.of-connections": {"{0} of {1} in use", "{1} 个连接中已用 {0} 个"},
	"sign.at":             {"at {0}", "于 {0}"},
	"sign.keys-at":        {"about {0} keys at {1}", "{1} 约 {0} 个键"},
	"sign.running":        {"{0} statements running", "{0} 条语句在执行"},
	"sign.pile":           {"{0}, the oldest {1}", "{0} 条，最久 {1}"},
	"sign.times":          {"{0} times", "{0} 次"},
	"sign.about":          {"about {0} more", "多出约 {0}"},
	"sign.after":          {"after {0}", "{0}之后"},

	"sign.down":                {"a Redis primary does not answer", "有 Redis 主节点无响应"},
	"sign.loading":             {"Redis is loading its data", "Redis 正在加载数据"},
	"sign.loading.so":          {"so it serves nothing yet", "暂时无法提供服务"},
	"sign.witness":             {"MySQL's load has changed with it", "MySQL 的负载随之变化"},
	"sign.witness.so":          {"so the application is cut off too", "说明应用同样受到影响"},
	"sign.failover":            {"a primary has just changed", "刚发生主从切换"},
	"sign.refuses-connections": {"Redis refuses connections", "Redis 在拒绝连接"},
	"sign.refuses-writes":      {"Redis refuses writes", "Redis 在拒绝写入"},
	"sign.refuses-writes.so":   {"so nothing can be cached", "缓存因此无法回填"},
	"sign.lookups-fell":        {"Redis is asked less", "Redis 的查询量下降"},
	"sign.lookups-fell.not":    {"Redis is not asked much less", "Redis 的查询量没有明显下降"},
	"sign.bypassed":            {"lookups in Redis have turned into DB reads", "Redis 查询变成了数据库读取"},
	"sign.bypassed.so":         {"so the cache is bypassed", "说明缓存被绕过"},

	"sign.restarted":          {"Redis restarted", "Redis 重启过"},
	"sign.flushed":            {"Redis was flushed", "Redis 被清空过"},
	"sign.deleted":            {"many keys were deleted at once", "大量键被同时删除"},
	"sign.evicted":            {"many keys were evicted at once", "大量键被同时淘汰"},
	"sign.evicted.so":         {"so Redis is out of memory", "说明 Redis 内存不足"},
	"sign.expired":            {"many keys expired at once", "大量键同时过期"},
	"sign.evicting":           {"evictions keep pace with the misses", "淘汰与未命中同步增加"},
	"sign.evicting.so":        {"so Redis is out of memory", "说明 Redis 内存不足"},
	"sign.expiring":           {"expiries keep pace with the misses", "过期与未命中同步增加"},
	"sign.expiring.so":        {"so expiry causes them", "说明未命中由过期引起"},
	"sign.new-family":         {"new key names replace old ones", "新的键名取代了旧的"},
	"sign.rewritten":          {"keys that exist are being rewritten", "已有的键在被重写"},
	"sign.rewritten.so":       {"so they are stale, not missing", "说明它们已失效，而非缺失"},
	"sign.misses":             {"misses are up", "未命中增加"},
	"sign.misses.so":          {"so the cache lacks what is asked for", "说明缓存里没有要找的数据"},
	"sign.misses.not":         {"misses are not clearly up", "未命中没有明显增加"},
	"sign.misses.not.so":      {"so the keys are not gone", "说明键并未丢失"},
	"sign.misses-double":      {"misses are far up", "未命中大幅增加"},
	"sign.misses-double.so":   {"so many keys are gone", "说明大量键已丢失"},
	"sign.misses-usual":       {"misses are not clearly up", "未命中没有明显增加"},
	"sign.misses-usual.so":    {"so the cache still works", "说明缓存仍在正常工作"},
	"sign.misses-usual.not":   {"misses are up too", "未命中也增加了"},
	"sign.misses-or-fills":    {"the lost keys are in demand", "丢失的键正被请求"},
	"sign.misses-match":       {"misses rose to match", "未命中随之增加"},
	"sign.misses-match.so":    {"so these reads come from cache misses", "说明这些读取来自缓存未命中"},
	"sign.misses-match.not":   {"misses did not rise to match", "未命中没有相应增加"},
	"sign.fills":              {"more keys are being cached", "回填增加"},
	"sign.fills.so":           {"so the rows exist", "说明数据是存在的"},
	"sign.unfilled":           {"the misses go uncached", "未命中的数据没有回填"},
	"sign.unfilled.so":        {"so they will come again", "因此还会再次未命中"},
	"sign.unfilled.not":       {"writes to the cache rose with the misses", "对缓存的写入随未命中增加"},
	"sign.hits-lost":          {"hits fell as misses rose", "未命中增加的同时命中减少"},
	"sign.hits-lost.so":       {"so the same traffic now misses", "说明是原有的流量不再命中"},
	"sign.hits-lost.not":      {"hits did not fall to match the misses", "命中没有相应减少"},
	"sign.added":              {"traffic was added on top of the usual", "原有流量之上有新增流量"},
	"sign.added.not":          {"little traffic was added", "新增流量很少"},
	"sign.added.not.so":       {"so it is no crawler", "排除爬虫"},
	"sign.asked":              {"the extra reads ask the cache first", "多出的读取先查询了缓存"},
	"sign.asked.so":           {"so they want keys that are cold", "说明它们要的是冷数据"},
	"sign.catching-up":        {"a backlog is clearing after a stall", "阻塞之后的积压正在消化"},
	"sign.catching-up.not":    {"no stall came just before", "此前没有发生阻塞"},
	"sign.catching-up.not.so": {"so it is no backlog", "排除积压"},

	"sign.lasts":             {"it was seen in two polls or more", "已在至少两次采样中出现"},
	"sign.lasts.so":          {"so it is no blip", "不是瞬时抖动"},
	"sign.lasts.not":         {"the extra load has not lasted two polls in a row", "额外负载未在连续两次采样中出现"},
	"sign.watched":           {"the usual levels are known", "已掌握平时的水平"},
	"sign.watched.not":       {"the usual levels are not yet known", "尚未掌握平时的水平"},
	"sign.early":             {"a cache fault may yet show", "缓存故障可能尚未显现"},
	"sign.early.not":         {"a cache fault would have shown by now", "若是缓存故障，此时应已显现"},
	"sign.busier":            {"DB reads are up", "数据库读取增加"},
	"sign.busier.not":        {"DB reads are not clearly up", "数据库读取没有明显增加"},
	"sign.spared":            {"MySQL's load is about usual", "MySQL 的负载与平时相当"},
	"sign.spared.not":        {"MySQL has more to do", "MySQL 的负载加重"},
	"sign.spared.not.so":     {"so the loss does harm", "说明已造成影响"},
	"sign.reads-double":      {"DB reads are far up", "数据库读取大幅增加"},
	"sign.unexplained":       {"DB reads are far up", "数据库读取大幅增加"},
	"sign.unexplained.so":    {"and no other finding explains it", "且没有其他告警能解释"},
	"sign.reads-match":       {"DB reads rose to match", "数据库读取随之增加"},
	"sign.reads-match.so":    {"so the misses reach MySQL", "说明未命中压到了 MySQL"},
	"sign.reads-match.not":   {"DB reads did not rise to match", "数据库读取没有相应增加"},
	"sign.familiar":          {"the statement that rose is a usual one", "增加的是平时就有的语句"},
	"sign.familiar.so":       {"so it is no new job", "排除新任务"},
	"sign.familiar.not":      {"the statement that rose is a new one", "增加的是一条新语句"},
	"sign.rows":              {"the extra reads find rows", "多出的读取查到了数据"},
	"sign.rows.so":           {"so it is no penetration", "排除缓存穿透"},
	"sign.rows.not":          {"few of the extra reads were seen to find rows", "未见多出的读取查到数据"},
	"sign.edited":            {"writes to MySQL explain the fills", "MySQL 的写入可以解释回填"},
	"sign.edited.not":        {"writes to MySQL do not explain the fills", "MySQL 的写入解释不了回填"},
	"sign.edited.not.so":     {"so edits are not the cause", "排除数据更新"},
	"sign.empty":             {"more reads find no row", "查不到数据的读取增加"},
	"sign.empty.so":          {"so the ids do not exist", "说明这些 ID 不存在"},
	"sign.some-empty":        {"many of the extra reads find no row", "多出的读取中很多查不到数据"},
	"sign.some-empty.not":    {"few of the extra reads find no row", "多出的读取很少查不到数据"},
	"sign.some-empty.not.so": {"so it is no penetration", "排除缓存穿透"},
	"sign.mostly-empty":      {"they are a large share of the added reads", "它们在新增读取中占比很高"},
	"sign.mostly-empty.so":   {"so it is no batch job", "排除批处理任务"},
	"sign.counted":           {"MySQL itself shows the empty results", "MySQL 直接显示了空结果"},
	"sign.counted.not":       {"the empty results are only inferred from row counts", "空结果只是由行数推断的"},
	"sign.refill":            {"a cold cache explains the empty results", "缓存变冷可以解释这些空结果"},
	"sign.refill.not":        {"a cold cache does not explain the empty results", "空结果不是冷缓存回填造成的"},
	"sign.failing":           {"the empty results are rebuilds that fail", "空结果来自失败的重建"},
	"sign.failing.not":       {"failed rebuilds do not explain the empty results", "空结果不是失败的重建造成的"},
	"sign.polling":           {"one query repeats without asking the cache", "同一查询不经缓存反复执行"},
	"sign.polling.not":       {"the reads are not from a worker polling a queue", "这些读取不是对空队列的轮询"},

	"sign.cliff":       {"the hit rate is far down", "命中率大幅下跌"},
	"sign.cliff.not":   {"the hit rate has not fallen both far and fast", "命中率没有急剧的大幅下跌"},
	"sign.decline":     {"the hit rate is down", "命中率下降"},
	"sign.decline.not": {"the hit rate shows no lasting fall", "命中率没有持续下降"},
	"sign.climb":       {"DB reads stay high", "数据库读取持续偏高"},
	"sign.climb.not":   {"DB reads are not high at every poll", "数据库读取没有持续偏高"},
	"sign.spike":       {"DB reads made a narrow spike", "数据库读取出现窄尖峰"},
	"sign.spike.so":    {"as when one key is rebuilt", "符合单个键被重建的特征"},
	"sign.spike.not":   {"DB reads show no narrow spike", "数据库读取没有窄尖峰"},

	"sign.piled":                 {"statements pile up", "语句在堆积"},
	"sign.piled.not":             {"no statements pile up", "没有语句堆积"},
	"sign.piled.not.so":          {"so MySQL is not stuck", "说明 MySQL 没有卡住"},
	"sign.identical":             {"identical reads pile up", "相同的读取在堆积"},
	"sign.identical.so":          {"so all want the same data", "说明它们要的是同一份数据"},
	"sign.stuck":                 {"statements are stuck", "有语句卡住"},
	"sign.locked":                {"they wait for a lock", "它们在等锁"},
	"sign.locked.not":            {"the reads wait for no lock", "这些读取没有在等锁"},
	"sign.locked.not.so":         {"so MySQL is not blocking them", "说明不是 MySQL 阻塞了它们"},
	"sign.key-missing":           {"their key is missing", "对应的键不存在"},
	"sign.key-missing.so":        {"so each request rebuilds it", "因此每个请求都去重建它"},
	"sign.key-seen":              {"Redis showed the key's name", "Redis 显示了键名"},
	"sign.key-seen.not":          {"Redis did not show the key's name", "Redis 没有显示键名"},
	"sign.one-id":                {"one of the usual queries is stuck on one id", "平时的查询卡在同一个 ID 上"},
	"sign.one-id.so":             {"so one hot row is not cached", "说明有一行热点数据未被缓存"},
	"sign.one-id.not":            {"the stuck query is not known as a usual one for a single id", "无法确认卡住的是针对单个 ID 的常见查询"},
	"sign.crowded":               {"far more statements run at once", "同时执行的语句远多于平时"},
	"sign.crowded.not":           {"not many more statements have been running", "同时执行的语句没有持续大增"},
	"sign.full":                  {"MySQL refuses connections", "MySQL 在拒绝连接"},
	"sign.explained":             {"a cache fault explains it", "有缓存故障可以解释"},
	"sign.explained.not":         {"no cache fault explains it", "没有缓存故障可以解释"},
	"sign.explained.not.so":      {"so look at MySQL itself", "应检查 MySQL 本身"},
	"sign.avalanche":             {"an avalanche explains it", "属于雪崩的一部分"},
	"sign.avalanche.not":         {"no avalanche is under way", "没有发生雪崩"},
	"sign.avalanche.not.so":      {"so the fault is this key's", "说明问题只在这个键"},
	"sign.later-stampede":        {"it is one key's pile-up, well after the loss", "这是键丢失很久之后单个键的堆积"},
	"sign.later-stampede.not":    {"it is not just one key's pile-up", "并非只是单个键的堆积"},
	"sign.later-stampede.not.so": {"so it is no later breakdown", "排除随后发生的缓存击穿"},
	"sign.one-key":               {"one key explains it", "可由单个键解释"},
	"sign.one-key.not":           {"no single key explains it", "无法由单个键解释"},
	"sign.one-key.not.so":        {"so it is no breakdown", "排除缓存击穿"},
	"sign.filled-by-many":        {"one key was filled many times", "同一个键被多次回填"},
	"sign.filled-by-many.so":     {"so many rebuilt it at once", "说明多个请求同时重建了它"},
	"sign.filled-by-many.not":    {"few fills of the key were seen", "只看到该键的少量回填"},
	"sign.wanted-by-many":        {"one key was missed or filled many times", "同一个键被多次未命中或回填"},
	"sign.wanted-by-many.so":     {"so many wanted it at once", "说明多个请求同时需要它"},
	"sign.silence":               {"it vanished, and came back in a burst", "它先消失，随后被集中写回"},
	"sign.no-chance":             {"the burst is too large to be chance", "如此集中的写入不是偶然"},
	"sign.no-chance.so":          {"so the key is no counter", "排除计数器"},
	"sign.index":                 {"as many other keys were filled", "同时回填了同样多的其他键"},
	"sign.index.not":             {"the key is not rewritten whenever another is filled", "该键没有随其他键一起写入"},
	"sign.index.not.so":          {"so it is no index or tag", "排除索引或标签"},
	"sign.standing":              {"since watching began, misses have outrun fills", "启动以来一直有未回填的未命中与之对应"},
	"sign.few-reads":             {"there are too few DB reads for so many fills", "数据库读取太少，与回填对不上"},
	"sign.few-reads.not":         {"there are DB reads enough for the fills", "数据库读取与回填对得上"},
	"sign.few-reads.not.so":      {"so no lock guards the rebuild", "说明重建没有加锁"},
	"sign.few-misses":            {"there are too few misses for so many fills", "未命中太少，与回填对不上"},
	"sign.few-misses.not":        {"misses or piled reads came with the fills", "回填伴随着未命中或读取堆积"},

	"sign.wave":                {"many keys share a deadline", "大量键的过期时间相同"},
	"sign.wave.so":             {"so they will be missed together", "它们将同时未命中"},
	"sign.well-sampled":        {"the sample is large", "抽样充分"},
	"sign.well-sampled.not":    {"the sample is small", "抽样较少"},
	"sign.stale-survey":        {"the cache was emptied just now", "缓存刚被清空"},
	"sign.stale-survey.not":    {"the cache was not emptied just now", "缓存最近没有被清空"},
	"sign.stale-survey.not.so": {"so the sample still holds", "抽样结果仍然有效"},
})
