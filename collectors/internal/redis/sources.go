package redis

import (
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// refused explains a command that the server forbids or lacks.
func (n *node) refused(evidence triage.Evidence, command, rules string, err error) triage.Gap {
	switch kind := conn.Classify(err); {
	case kind == conn.Forbidden:
		return triage.Gap{Evidence: evidence, Why: triage.M("gap.forbidden", triage.Name(command)), Remedy: n.grant(rules)}
	case evidence == triage.EvidenceRedis:
		return proxyGap()
	}
	return triage.Gap{Evidence: evidence, Unsupported: true, Why: triage.M("gap.unsupported", triage.Name(command))}
}

// grant is the remedy that adds rules to our account.
func (n *node) grant(rules string) triage.Msg {
	return triage.M("remedy.run", triage.Name("ACL SETUSER "+n.target.User()+" "+rules))
}

// willRepeat reports whether a refusal will be repeated, as LOADING or BUSY will not.
func willRepeat(refusal error) bool {
	kind := conn.Classify(refusal)
	return kind == conn.Forbidden || kind == conn.Unsupported || kind == conn.Other || kind == conn.WrongServer
}
