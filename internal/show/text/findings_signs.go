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

	"sign.short-lived":      {"keys expire a moment after they are written", "键写入后随即过期"},
	"sign.more-work":        {"MySQL has more to do", "MySQL 的负载增加了"},
	"sign.more-work.so":     {"so the misses reach it", "说明未命中落到了数据库"},
	"sign.visitors":         {"the visitors' own statement has doubled", "访客自己的语句翻倍了"},
	"sign.visitors.so":      {"so it is no job", "所以不是后台任务"},
	"sign.cause":            {"Redis shows what took the keys", "Redis 显示了键消失的原因"},
	"sign.cause.not":        {"Redis does not show what took the keys", "Redis 没有显示键消失的原因"},
	"sign.fills-fail":       {"the writes fail", "写入失败"},
	"sign.fills-fail.not":   {"no write was seen to fail", "没有看到写入失败"},
	"sign.lookups-match":    {"Redis gets as many more lookups", "Redis 的查询同步增加"},
	"sign.lookups-match.so": {"so the reads come through the cache", "说明这些读取经过了缓存"},
	"sign.standing-misses":  {"Redis has missed as often since the start", "自开始监控起，Redis 的未命中同样多"},
	"sign.standing-empties": {"the cache's statement has found no row since the start", "自开始监控起，缓存对应的语句就查不到数据"},
	"sign.filling":          {"Redis has just started, and is still filling", "Redis 刚启动，仍在回填"},
	"sign.filling-reads":    {"DB reads have matched the misses since the start", "自开始监控起，数据库读取就与未命中相当"},
	"sign.few-rewritten":    {"a few keys are written again and again", "少数几个键被反复写入"},
	"sign.calm":             {"there was a calm to compare with", "有平稳时段可供对比"},
	"sign.calm.not":         {"there was no calm to compare with", "没有平稳时段可供对比"},
	"sign.one-key-rebuilt":  {"one key is missing or stale", "有一个键缺失或已失效"},
	"sign.duplicates":       {"many requests read the same thing at once", "大量请求同时读取同一份数据"},
	"sign.duplicates.so":    {"so each rebuilds it", "每个请求都在重建它"},
	"clue.written":          {"many then wrote it", "随后被多次写入"},
	"clue.went":             {"it went as the reads began", "它在读取开始时消失"},
	"clue.counted":          {"by the count of misses", "根据未命中数判断"},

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

	"sign.restarted":        {"Redis restarted", "Redis 重启过"},
	"sign.flushed":          {"Redis was flushed", "Redis 被清空过"},
	"sign.deleted":          {"many keys were deleted at once", "大量键被同时删除"},
	"sign.evicted":          {"many keys were evicted at once", "大量键被同时淘汰"},
	"sign.evicted.so":       {"so Redis is out of memory", "说明 Redis 内存不足"},
	"sign.expired":          {"many keys expired at once", "大量键同时过期"},
	"sign.new-family":       {"new key names replace old ones", "新的键名取代了旧的"},
	"sign.rewritten":        {"keys that exist are being rewritten", "已有的键在被重写"},
	"sign.rewritten.so":     {"so they are stale, not missing", "说明它们已失效，而非缺失"},
	"sign.misses":           {"misses are up", "未命中增加"},
	"sign.misses.so":        {"so the cache lacks what is asked for", "说明缓存里没有要找的数据"},
	"sign.misses.not":       {"misses are not clearly up", "未命中没有明显增加"},
	"sign.misses.not.so":    {"so the keys are not gone", "说明键并未丢失"},
	"sign.misses-usual":     {"misses are not clearly up", "未命中没有明显增加"},
	"sign.misses-usual.so":  {"so the cache still works", "说明缓存仍在正常工作"},
	"sign.misses-usual.not": {"misses are up too", "未命中也增加了"},
	"sign.misses-or-fills":  {"the lost keys are in demand", "丢失的键正被请求"},
	"sign.unfilled":         {"the misses go uncached", "未命中的数据没有回填"},
	"sign.unfilled.so":      {"so they will come again", "因此还会再次未命中"},
	"sign.unfilled.not":     {"writes to the cache rose with the misses", "对缓存的写入随未命中增加"},
	"sign.hits-lost":        {"hits fell as misses rose", "未命中增加的同时命中减少"},
	"sign.hits-lost.so":     {"so the same traffic now misses", "说明是原有的流量不再命中"},
	"sign.hits-lost.not":    {"hits did not fall to match the misses", "命中没有相应减少"},
	"sign.asked":            {"the extra reads ask the cache first", "多出的读取先查询了缓存"},
	"sign.asked.so":         {"so they want keys that are cold", "说明它们要的是冷数据"},

	"sign.lasts":           {"it was seen in two polls or more", "已在至少两次采样中出现"},
	"sign.lasts.so":        {"so it is no blip", "不是瞬时抖动"},
	"sign.lasts.not":       {"the extra load has not lasted two polls in a row", "额外负载未在连续两次采样中出现"},
	"sign.unexplained":     {"DB reads are far up", "数据库读取大幅增加"},
	"sign.unexplained.so":  {"and no other finding explains it", "且没有其他告警能解释"},
	"sign.reads-match":     {"DB reads rose to match", "数据库读取随之增加"},
	"sign.reads-match.so":  {"so the misses reach MySQL", "说明未命中压到了 MySQL"},
	"sign.reads-match.not": {"DB reads did not rise to match", "数据库读取没有相应增加"},
	"sign.empty":           {"more reads find no row", "查不到数据的读取增加"},
	"sign.empty.so":        {"so the ids do not exist", "说明这些 ID 不存在"},
	"sign.counted":         {"MySQL itself shows the empty results", "MySQL 直接显示了空结果"},
	"sign.counted.not":     {"the empty results are only inferred from row counts", "空结果只是由行数推断的"},

	"sign.decline":     {"the hit rate is down", "命中率下降"},
	"sign.decline.not": {"the hit rate shows no lasting fall", "命中率没有持续下降"},

	"sign.stuck":         {"statements are stuck", "有语句卡住"},
	"sign.locked":        {"they wait for a lock", "它们在等锁"},
	"sign.locked.not":    {"the reads wait for no lock", "这些读取没有在等锁"},
	"sign.locked.not.so": {"so MySQL is not blocking them", "说明不是 MySQL 阻塞了它们"},
	"sign.key-seen":      {"Redis showed the key's name", "Redis 显示了键名"},
	"sign.key-seen.not":  {"Redis did not show the key's name", "Redis 没有显示键名"},
	"sign.crowded":       {"far more statements run at once", "同时执行的语句远多于平时"},
	"sign.crowded.not":   {"not many more statements have been running", "同时执行的语句没有持续大增"},
	"sign.full":          {"MySQL refuses connections", "MySQL 在拒绝连接"},

	"sign.wave":             {"many keys share a deadline", "大量键的过期时间相同"},
	"sign.wave.so":          {"so they will be missed together", "它们将同时未命中"},
	"sign.well-sampled":     {"the sample is large", "抽样充分"},
	"sign.well-sampled.not": {"the sample is small", "抽样较少"},
})
