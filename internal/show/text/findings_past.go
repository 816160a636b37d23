package text

import (
	"cmp"
	"slices"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// Past puts the summary of a finding that is over in the past tense.
func Past(m triage.Msg) triage.Msg {
	if _, differs := phrases[m.ID+".past"]; differs {
		m.ID += ".past"
	}
	m.Args = slices.Clone(m.Args)
	for i, a := range m.Args {
		if a.Kind == triage.ArgMsg {
			m.Args[i] = triage.Sub(Past(triage.Msg{ID: a.S, Args: a.List}))
		}
	}
	return m
}

// definePast adds the past tense of some sentences, and takes them only so that they are defined first.
// The Chinese often stays as it is, and is then left out.
func definePast(_, past map[string]phrase) struct{} {
	for id, p := range past {
		phrases[id+".past"] = phrase{p.en, cmp.Or(p.zh, phrases[id].zh)}
	}
	return struct{}{}
}

var _ = definePast(summaries, map[string]phrase{
	"penetration.summary":        {en: "Cache misses queried MySQL at {0} and found no row."},
	"penetration.summary.table":  {en: "Cache misses queried the table {1} at {0} and found no row."},
	"penetration.reads":          {en: "Reads of {1} at {0} found no row."},
	"penetration.ids.unrepeated": {en: "The ids did not repeat."},
	"penetration.ids.unseen":     {en: "MySQL did not show the ids."},
	"penetration.ids.some":       {en: "The ids included {0}."},
	"penetration.ids.random":     {en: "The ids were random, such as {0}."},
	"penetration.ids.few":        {en: "The same few ids came again and again, such as {0}."},

	"breakdown.again":    {en: "It happened {0} times; the last two were {1} apart."},
	"breakdown.starved":  {"{0} and stayed missing; {1}.", "{0}，迟迟未能回填；{1}。"},
	"breakdown.back":     {en: "{0} went missing and came back; {1} requests set out to rebuild it."},
	"breakdown.leftover": {"{0} came back while {1} reads that set out to rebuild it were running.", "{0} 回填时，仍有 {1} 条重建它的查询在执行。"},
	"breakdown.absent":   {"{0} was missing; {1}.", "{0} 当时不在缓存中；{1}。"},
	"breakdown.unnamed":  {en: "One hot key was missing, and the servers did not show which; {0}."},
	"breakdown.by-id":    {"{0} had no key for the id {1}, and {2} requests were reading its row.", "{0} 中当时没有 ID 为 {1} 的键，{2} 个请求同时读取这一行。"},
	"breakdown.crowd":    {"{0} requests were rebuilding it", "{0} 个请求同时重建它"},

	"avalanche.summary":           {en: "{0}; misses rose by {1}."},
	"avalanche.summary.reads":     {en: "{0}; misses rose by {1}, and reads of MySQL by {2}."},
	"avalanche.summary.no-misses": {en: "{0}; reads of MySQL rose by {1}."},
	"avalanche.evicted":           {en: "Redis ran out of memory and evicted {0} from {1} on"},
	"avalanche.crowded-out":       {en: "{0}, while {1} keys took most of the memory"},
	"avalanche.short-lived":       {en: "Keys lived only {0} after they were written; misses rose by {1}."},
	"avalanche.stale":             {en: "Many {0} were found and yet rebuilt, as when a tag or a version moves; reads of MySQL rose by {1}."},
	"avalanche.key-change":        {en: "The application asked for {0} in place of {1}, and the new keys were cold"},
	"avalanche.gone":              {en: "Many {0} were missing, for no cause that Redis showed"},
	"avalanche.not-refilling":     {en: "The cache was not being refilled: extra misses found their rows in MySQL at {0}, but nothing was written back."},
	"avalanche.bypassed":          {en: "The application stopped using a Redis that answered: its lookups fell {0}, and MySQL got them instead."},
	"refusing.writes":             {en: "Redis {0} refused writes at {1} with {2}, so nothing was cached."},
	"refusing.writes.why":         {en: "Redis {0} refused writes at {1}, so nothing was cached."},
	"refusing.connections":        {en: "Redis {0} refused connections at {1}: it was at its maxclients of {2}."},
	"refusing.connections.limit":  {en: "Redis {0} refused connections at {1}: it was at its maxclients."},
	"outage.down":                 {"{0} was down", "{0} 宕机"},
	"outage.silent":               {en: "{0} did not answer"},
	"outage.loading":              {"{0} was loading its data", "{0} 在加载数据"},
	"outage.summary":              {"{0} from {1}, and its load fell on MySQL.", "自 {1} 起 {0}，其负载压向了 MySQL。"},
	"outage.summary.stalled":      {en: "{0} from {1}, and the application stalled: its reads of MySQL fell too."},
	"outage.summary.earlier":      {en: "{0}, and MySQL was under unusual load, with reads at {1}."},

	"database.waiting":   {en: "{0} statements waited for a lock in MySQL, the oldest for {1}."},
	"database.stuck":     {en: "{0} copies of one slow statement were running, the oldest for {1}."},
	"database.refusing":  {"MySQL refused connections, with {0} of {1} in use.", "MySQL 曾拒绝连接，{1} 个连接用了 {0} 个。"},
	"database.many":      {en: "{0} statements were running in MySQL at once."},
	"database.not-cache": {en: "Nothing seen in the cache explained it."},
	"load.uncached":      {en: "MySQL's reads rose from {0} to {1}, and neither the traffic nor a cache fault explained it."},
	"wave.summary":       {"About {0} {1} keys were due to expire at {2}.", "约 {0} 个 {1} 键原定于 {2} 过期。"},
})
