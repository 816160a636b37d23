package export

import (
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// StateTimes adds up the time spent in each state.
type StateTimes map[triage.State]time.Duration

// States lists the states, the gravest first.
var States = []triage.State{triage.Incident, triage.Warning, triage.Blind, triage.Learning, triage.Healthy}

// Arg lists the time in each state, for a sentence.
func (t StateTimes) Arg() triage.Arg {
	list := triage.Arg{Kind: triage.ArgList}
	for _, s := range States {
		if t[s] > 0 {
			list.List = append(list.List, triage.Sub(triage.M("out.state-time", triage.Sub(triage.Term(s)), triage.Duration(t[s]))))
		}
	}
	return list
}
