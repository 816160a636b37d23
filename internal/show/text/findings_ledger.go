package text

import "github.com/cachetriage/cachetriage/internal/shared/triage"

// LedgerLine is an amount of the database's extra work, and what it is.
type LedgerLine struct{ Amount, What triage.Msg }

// LedgerLines words a ledger: the whole, each account, and what is left. It is empty for a nil ledger, or one without extra work.
func LedgerLines(l *triage.Ledger) (lines []LedgerLine) {
	if l == nil {
		return nil
	}
	add := func(w triage.Work, what triage.Msg) {
		if amount := amountOf(w); !amount.Empty() {
			lines = append(lines, LedgerLine{amount, what})
		}
	}
	add(l.Extra, triage.M("ledger.extra"))
	for _, e := range l.Entries {
		add(e.Work, triage.M("ledger."+triage.Phrase(e.Account)))
	}
	add(l.Unexplained(), triage.M("ledger.unexplained"))
	return lines
}

// amountOf leaves out what comes and goes by chance.
func amountOf(w triage.Work) triage.Msg {
	const leastReads, leastRunning = 2, triage.LeastPile
	switch reads, running := triage.Rate(w.Reads), triage.About(w.Running); {
	case w.Reads >= leastReads && w.Running >= leastRunning:
		return triage.M("ledger.both", reads, running)
	case w.Reads >= leastReads:
		return triage.M("ledger.reads", reads)
	case w.Running >= leastRunning:
		return triage.M("ledger.running", running)
	}
	return triage.Msg{}
}

// Settles says what would tell whether a suspicion is right. It is empty if nothing would.
func Settles(s *triage.Suspicion) triage.Msg {
	if s.SettledBy != triage.EvidenceCommands {
		return triage.Msg{}
	}
	return triage.M("suspect.sample")
}

var _ = define(map[string]phrase{
	"ledger.line":        {"{0} {1}", "{0} {1}"},
	"ledger.reads":       {"+{0} reads", "读取 +{0}"},
	"ledger.running":     {"+{0} running", "执行中 +{0}"},
	"ledger.both":        {"+{0} reads, +{1} running", "读取 +{0}，执行中 +{1}"},
	"ledger.extra":       {"beyond MySQL's usual load", "超出 MySQL 的平时负载"},
	"ledger.refill":      {"for what the cache has lost", "源于缓存的丢失"},
	"ledger.duplicate":   {"to rebuild one key", "用于重建同一个键"},
	"ledger.absent":      {"for rows that do not exist", "查询不存在的行"},
	"ledger.slow":        {"in slow statements", "耗在慢语句上"},
	"ledger.cold":        {"for rows that were never cached", "读取从未缓存的行"},
	"ledger.uncached":    {"with nothing to match in the cache", "在缓存中没有对应的变化"},
	"ledger.unexplained": {"unexplained", "原因不明"},

	"suspect.breakdown":   {"The reads are identical, so it may be a breakdown; but no key was seen to go.", "这些读取完全相同，可能是缓存击穿；但没有看到键消失。"},
	"suspect.penetration": {"The reads find no row, so it may be a penetration; but Redis is not clearly asked more.", "这些读取查不到数据，可能是缓存穿透；但 Redis 的查询没有明显增加。"},
	"suspect.stale":       {"As many keys are rewritten: by a job, or because they have gone stale.", "有同样多的键被重写：可能是后台任务，也可能是这些键已失效。"},
	"suspect.sample":      {"Sampled commands would show which keys are asked for.", "命令采样能显示被查询的是哪些键。"},
	"suspect.key":         {"sample commands to settle it", "对命令采样以确认"},
})
