package text

import "github.com/cachetriage/cachetriage/internal/shared/triage"

// Term is a word of the shared vocabulary.
type Term interface {
	triage.State | triage.Kind | triage.Cause | triage.Variant | triage.Confidence | triage.Shape | triage.Status | triage.Evidence
}

// termPrefix begins the id of every term. A kind of evidence needs no phrase: without one it is printed as its name.
const termPrefix = "term."

// Word translates a term.
func Word[T Term](p Printer, term T) string { return p.Msg(triage.Term(term)) }

// Title names a finding in a few words: "avalanche (mass expiry)".
func (p Printer) Title(f triage.Finding) string { return p.Msg(f.Title()) }

var _ = define(map[string]phrase{
	"title.detail": {"{0} ({1})", "{0}（{1}）"},

	"term.incident": {"incident", "故障"},
	"term.blind":    {"blind", "无法观测"},
	"term.warning":  {"warning", "警告"},
	"term.learning": {"learning", "学习中"},
	"term.healthy":  {"healthy", "正常"},

	"term.penetration": {"penetration", "缓存穿透"},
	"term.breakdown":   {"breakdown", "缓存击穿"},
	"term.avalanche":   {"avalanche", "缓存雪崩"},
	"term.database":    {"database", "数据库故障"},
	"term.load":        {"load", "额外负载"},
	"term.expiry-wave": {"expiry wave", "即将集中过期"},

	"term.mass-expiry":    {"mass expiry", "集中过期"},
	"term.flush":          {"flush", "缓存被清空"},
	"term.eviction":       {"eviction", "内存淘汰"},
	"term.restart":        {"restart", "冷重启"},
	"term.redis-down":     {"Redis down", "Redis 宕机"},
	"term.key-change":     {"new key names", "键名变更"},
	"term.invalidation":   {"bulk invalidation", "批量失效"},
	"term.redis-refusing": {"Redis refusing", "Redis 拒绝服务"},
	"term.failover":       {"failover", "主从切换"},

	"term.random-ids":    {"random ids", "随机 ID"},
	"term.few-ids":       {"the same few ids", "少数固定 ID"},
	"term.starved":       {"rebuild pile-up", "重建受阻"},
	"term.recurring":     {"keeps expiring", "反复过期"},
	"term.deleted":       {"keeps being deleted", "反复被删除"},
	"term.not-refilling": {"not refilling", "未回填"},
	"term.bypassed":      {"cache bypassed", "缓存被绕过"},
	"term.short-lived":   {"keys live a moment", "键存活过短"},
	"term.cold-keys":     {"cold keys", "冷数据"},
	"term.uncached":      {"not cached", "未经缓存"},
	"term.locked":        {"lock waits", "锁等待"},
	"term.unreachable":   {"unreachable", "无法连接"},

	"role.cache":   {"cache", "缓存"},
	"role.session": {"session", "会话"},
	"role.queue":   {"queue", "队列"},
	"role.counter": {"counter", "计数器"},
	"role.lock":    {"lock", "锁"},

	"term.low":    {"low", "低"},
	"term.medium": {"medium", "中"},
	"term.high":   {"high", "高"},

	"term.slow-decline": {"slow decline", "缓慢下降"},
	"term.cliff":        {"cliff", "断崖下跌"},
	"term.drop":         {"drop", "下跌"},
	"term.surge":        {"surge", "激增"},
	"term.narrow-spike": {"narrow spike", "窄尖峰"},
	"term.broad-climb":  {"broad climb", "整体攀升"},

	"term.connecting": {"connecting", "连接中"},
	"term.up":         {"up", "正常"},
	"term.loading":    {"loading", "加载中"},
	"term.busy":       {"busy", "脚本阻塞"},
	"term.down":       {"down", "宕机"},
	"term.silent":     {"no answer", "无响应"},
	"term.full":       {"full", "连接已满"},
	"term.denied":     {"denied", "拒绝访问"},
	"term.no-stats":   {"no statistics", "无统计信息"},
})

// Each kind of evidence has its term in its row.
var _ = define(evidenceTerms())

func evidenceTerms() map[string]phrase {
	terms := map[string]phrase{}
	for row := range triage.EvidenceRows() {
		terms[triage.Term(row.Evidence).ID] = phrase{row.English, row.Chinese}
	}
	return terms
}
