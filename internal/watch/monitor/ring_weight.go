package monitor

import (
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// weigh estimates the bytes that a frame holds. It errs high, since frames share strings.
func weigh(f *triage.Frame) int {
	n := 1024 + 1024*len(f.Sample.Nodes) + 256*(len(f.Sample.Missing)+len(f.Sample.Optional)+len(f.Events))
	for i := range f.Verdict.Findings {
		finding := &f.Verdict.Findings[i]
		n += 4096 + 4*length(finding.Keys) + length(finding.IDs)
		for _, q := range finding.Queries {
			n += len(q.Shape) + len(q.Example)
		}
	}
	for _, w := range f.Verdict.Watched {
		n += 96 + len(w.Key)
	}
	if d := f.Sample.Detail; d != nil {
		n += 192 + weighKeys(d) + weighStatements(d)
	}
	return n
}

func weighKeys(d *triage.Detail) (n int) {
	if w := d.Writes; w != nil {
		for _, f := range w.Families {
			n += 64 + len(f.Family) + len(f.Example)
		}
		for _, k := range w.Top {
			n += 208 + len(k.Key)
		}
		for _, k := range w.Returns {
			n += 64 + len(k.Key)
		}
	}
	if m := d.Misses; m != nil {
		for _, f := range m.Families {
			n += 96 + len(f.Family) + length(f.Examples)
		}
		for _, k := range m.Top {
			n += 112 + len(k.Key)
		}
	}
	if s := d.Survey; s != nil {
		n += 1280 + 128*len(s.Big)
		for _, f := range s.Families {
			n += 112 + len(f.Pattern) + len(f.Example)
		}
	}
	for _, l := range d.Lookups {
		n += 96 + len(l.Key)
	}
	for _, h := range d.Hot {
		n += 80 + len(h.Key)
	}
	for _, s := range d.SlowRedis {
		n += 96 + len(s.Key)
	}
	return n
}

func weighStatements(d *triage.Detail) (n int) {
	if d.Statements != nil {
		for _, s := range d.Statements.List {
			n += 96 + len(s.Shape) + len(s.Example)
		}
	}
	if d.Processes != nil {
		n += 48 * len(d.Processes.Hosts)
		for i := range d.Processes.Running {
			p := &d.Processes.Running[i]
			n += 256 + len(p.Shape) + len(p.Example) + length(p.Values) + 48*len(p.Hosts)
		}
	}
	for _, e := range d.Executions {
		n += 64 + len(e.Shape) + length(e.Values)
	}
	for _, s := range d.SlowSQL {
		n += 80 + len(s.SQL)
	}
	return n
}

func length(texts []string) (n int) {
	for _, s := range texts {
		n += 16 + len(s)
	}
	return n
}
