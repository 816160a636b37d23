// Package exporttest has frames and findings for the tests of what leaves the program.
package exporttest

import (
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var Epoch = time.Date(2026, 1, 5, 14, 0, 0, 0, time.UTC)

func Second(n int) time.Time { return Epoch.Add(time.Duration(n) * time.Second) }

// Hostile is text that would be markup, a mention or an escape sequence somewhere.
const Hostile = "\x1b[2J\xff\x01\x04\"\\<script>alert(1)</script><!channel>@all`|``[a](http://x)\n# {{title}}商品"

// Words is a sentence that prints its arguments, so that these tests do not depend on the detector's wording.
func Words(args ...triage.Arg) triage.Msg {
	return triage.M("out.state-time", triage.Name("about"), triage.Arg{Kind: triage.ArgList, List: args})
}

func Frame(n int, findings ...triage.Finding) triage.Frame {
	redis := triage.Node{Source: triage.Redis, Addr: "cache1:6379", Product: "Redis 8.8.0", Status: triage.Up}
	mysql := triage.Node{Source: triage.MySQL, Addr: "db1:3306", Product: "MySQL 8.4.2", Status: triage.Up}
	redis.Metrics[triage.Hits], redis.Metrics[triage.Misses] = triage.Of(950), triage.Of(50)
	mysql.Metrics[triage.DBReads], mysql.Metrics[triage.Connected], mysql.Metrics[triage.MaxConnected] = triage.Of(50), triage.Of(12), triage.Of(151)
	v := triage.Verdict{State: triage.Healthy}
	v.Usual[triage.DBReads], v.Usual[triage.HitRate] = triage.Of(50), triage.Of(0.95)
	for _, f := range findings {
		f.Until = Second(n)
		v.Findings = append(v.Findings, f)
		if v.State != triage.Incident {
			v.State = f.Severity()
		}
		if f.HasImpact {
			redis.Metrics[triage.Hits], redis.Metrics[triage.Misses] = triage.Of(600), triage.Of(400)
			mysql.Metrics[triage.DBReads] = triage.Of(2900)
		}
	}
	return triage.Frame{Sample: triage.Sample{At: Second(n), Span: time.Second, Nodes: []triage.Node{redis, mysql}}, Verdict: v}
}

func Blind(n int) triage.Frame {
	f := Frame(n)
	f.Verdict.State, f.Verdict.Why = triage.Blind, Words(triage.Name("no answer"))
	for i := range f.Sample.Nodes {
		f.Sample.Nodes[i].Status = triage.Silent
	}
	return f
}

func Breakdown(id string, since int, key string) triage.Finding {
	family, _ := keyname.Guess(key)
	example := "SELECT name FROM products WHERE id = '" + strings.TrimPrefix(key, "product:") + "'"
	return triage.Finding{
		ID: id, Kind: triage.Breakdown, Confidence: triage.High, HasImpact: true, Since: Second(since),
		Summary:  Words(triage.Key(key)),
		Evidence: []triage.Msg{Words(triage.SQLText(example))},
		Table:    []triage.Check{{Question: Words(triage.Name("which key")), Seen: Words(triage.Key(key)), Support: triage.For}},
		Keys:     []string{key}, Families: []string{family}, IDs: []string{key},
		Queries: []triage.Query{{Shape: "SELECT name FROM products WHERE id = ?", Example: example, Table: "products", Running: 118, Oldest: 14 * time.Second}},
		Actions: []triage.Action{triage.Hold, triage.Code},
	}
}

func Wave(family string) triage.Finding {
	return triage.Finding{
		ID: "wave-" + family, Kind: triage.ExpiryWave, Confidence: triage.Medium, Since: Epoch,
		Families: []string{family}, Wave: &triage.Cohort{Family: family, From: Second(240), To: Second(241), Keys: 41000},
	}
}
