package play

import (
	"regexp"
	"slices"
	"testing"

	"github.com/cachetriage/cachetriage/tools/lab"
)

func TestProgrammesUseEveryLabCaseAndTrait(t *testing.T) {
	var names string
	for _, app := range Lab() {
		for _, c := range Programme(app, true) {
			names += " " + c.Name + " "
			if p, _ := (Run{Case: c, App: app, MaxRate: MaxRate}).drawn(); p.site != nil && p.site.Name != string(app) {
				t.Errorf("%s on %s would be played on %s", c.Name, app, p.site.Name)
			}
		}
	}
	for _, c := range labCases() {
		if !regexp.MustCompile(" " + c.Name + "[ +]").MatchString(names) {
			t.Errorf("no application plays %s", c.Name)
		}
	}
	for name := range traits {
		if !regexp.MustCompile(`\+` + name + " ").MatchString(names) {
			t.Errorf("no case has the trait %s", name)
		}
	}
}

func TestShortProgrammePlaysEveryProductionCaseWhereItCan(t *testing.T) {
	for _, c := range productionCases() {
		players := slices.DeleteFunc(Lab(), func(app App) bool {
			return !slices.ContainsFunc(Programme(app, false), func(played Case) bool { return played.Name == c.Name })
		})
		if len(players) == 0 || slices.ContainsFunc(players, func(app App) bool { return !slices.Contains(c.playable, app) }) {
			t.Errorf("%s is played by %v, and can be by %v", c.Name, players, c.playable)
		}
	}
}

func TestLeavingOutANeighbourChangesNoOther(t *testing.T) {
	met := map[NeighbourKind]int{}
	for seed := range uint64(200) {
		run := Run{App: Django, Seed: seed, MaxRate: MaxRate, Case: Case{Stars: Import}}
		all, _ := run.drawn()
		run.Without = []NeighbourKind{Cron, Sessions}
		fewer, _ := run.drawn()
		for _, kind := range all.neighbours {
			met[kind]++
		}
		want := slices.DeleteFunc(all.neighbours, func(kind NeighbourKind) bool { return slices.Contains(run.Without, kind) })
		if !slices.Equal(fewer.neighbours, want) || !slices.Contains(want, Import) {
			t.Fatalf("seed %d: %v, want %v with the import", seed, fewer.neighbours, want)
		}
	}
	for _, kind := range NeighbourKinds() {
		if met[kind] < 80 {
			t.Errorf("%s is in only %d runs of 200", kind, met[kind])
		}
	}
}

func TestSeedsGiveOtherDeploymentsWhoseRowsNeverMeet(t *testing.T) {
	seen := map[deployment]bool{}
	for seed := range uint64(50) {
		p, _ := Run{App: Django, Seed: seed, MaxRate: MaxRate}.drawn()
		if seen[p.deployment] || p.deployment.prefix == p.deployment.nextPrefix {
			t.Errorf("seed %d repeats %+v", seed, p.deployment)
		}
		seen[p.deployment] = true
		rows := map[int]bool{p.row(hotID): true}
		for id := 1; id <= p.ids; id++ {
			rows[p.row(id)] = true
		}
		for id := range archived {
			rows[p.row(firstArchived+id)] = true
		}
		if len(rows) != 1+p.ids+archived || p.row(lab.FirstAbsent) <= p.site.Database.Rows {
			t.Errorf("seed %d: %d rows for %d ids, or an absent id has one", seed, len(rows), 1+p.ids+archived)
		}
	}
}

func TestKeysAreReadOffTheWireWhereverAWriteEnds(t *testing.T) {
	const stream = "*2\r\n$3\r\nGET\r\n$4\r\na\r\nb\r\n" +
		"*5\r\n$4\r\nmset\r\n$1\r\nc\r\n$5\r\nvalue\r\n$1\r\nd\r\n$0\r\n\r\n" +
		"*1\r\n$4\r\nPING\r\n" +
		"*5\r\n$4\r\nEVAL\r\n$6\r\nscript\r\n$1\r\n1\r\n$1\r\ne\r\n$3\r\narg\r\n"
	for cut := range len(stream) {
		log := newKeyLog()
		got := log.namedDuring(func() { log.note(append(log.note([]byte(stream[:cut])), stream[cut:]...)) })
		if !slices.Equal(got, []string{"a\r\nb", "c", "d", "e"}) || log.set().Lacks("e") || !log.set().Lacks("value") {
			t.Fatalf("cut at %d: %q", cut, got)
		}
	}
}

func TestTapKnowsEachDriversReads(t *testing.T) {
	wire := tap{watched: map[int]*watchedRead{hotID: watchRead("10086", 0)}}
	for body, want := range map[string][2]bool{
		"\x03SELECT a FROM t WHERE id = 10086":                         {true, true},
		"\x03select a from t where id = 100861":                        {true, false},
		"\x03\x00\x01SELECT a FROM t WHERE id = 10086":                 {true, true},
		"\x03UPDATE t SET a = 1 WHERE id = 10086":                      {false, false},
		"\x16SELECT a FROM t WHERE id = ?":                             {false, false},
		"\x17\x01\x00\x00\x00\x00\x66\x27\x00\x00\x00\x00\x00\x00\x00": {true, true},
	} {
		st := wire.classify([]byte("\x00\x00\x00\x00" + body))
		if read, hot := st != nil && st.read, st != nil && st.watched != nil; [2]bool{read, hot} != want {
			t.Errorf("%q: read %t, hot %t", body, read, hot)
		}
	}
}
