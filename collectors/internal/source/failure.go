package source

import (
	"errors"

	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// unmeasured keeps what a node is, and drops what its last poll measured.
func unmeasured(node triage.Node) triage.Node {
	node.Metrics = triage.Metrics{}
	node.Uptime = 0
	node.Restarted = false
	node.Surveyed = 0
	node.Refusals = nil
	node.WriteErrors = nil
	node.BinlogReaders = nil
	return node
}

// Failed returns the node as an error that conn has explained leaves it.
func Failed(node triage.Node, err error) triage.Node {
	node = unmeasured(node)
	why := Reason(err)
	switch conn.Classify(err) {
	case conn.Timeout, conn.Slow:
		node.Status, node.Problem = triage.Silent, triage.M("node.silent", why)
	case conn.Busy:
		node.Status, node.Problem = triage.Busy, triage.M("node.busy", why)
	case conn.Full:
		node.Status, node.Problem = triage.Full, triage.M("node.full", why)
	case conn.Denied, conn.TLS, conn.WrongServer, conn.Blocked:
		node.Status, node.Problem = triage.Denied, triage.M("node.denied", why)
	case conn.Refused, conn.Unreachable, conn.Closed:
		node.Status, node.Problem = triage.Down, triage.M("node.down", why)
	default: // it answered, with an error
		node.Status, node.Problem = triage.NoStats, triage.M("node.error", why)
	}
	return node
}

// Crashed returns the node as it is shown in the poll that a panic has cost. The fault is ours, so the node is not called down.
func Crashed(node triage.Node, crashed error) triage.Node {
	node = unmeasured(node)
	node.Status, node.Problem = triage.NoStats, triage.M("node.crashed", triage.ErrorText(crashed))
	return node
}

// Reason is an error without the address, which is shown beside it.
func Reason(err error) triage.Arg {
	if e, ok := errors.AsType[*conn.Error](err); ok {
		return triage.Arg{Kind: triage.ArgError, S: e.Reason}
	}
	return triage.ErrorText(err)
}
