package monitor

import (
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestAdviceIsGivenDismissedAndTakenOverByTheNextRun(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	bedtest.Client(t, server).Set(t.Context(), "export", strings.Repeat("x", 2<<20), 0)
	m := watching(server.URL())
	stop := run(t, m)
	open := func() []triage.Item { return m.Snapshot().Frame.Advice.Open() }
	bedtest.Eventually(t, "the big key", func() bool { return len(open()) == 1 })
	id := open()[0].ID
	operator(t, m).Dismiss(id, true)
	bedtest.Eventually(t, "it to be dismissed", func() bool { return len(open()) == 0 })
	if err := stop(); err != nil {
		t.Fatal(err)
	}

	next := watching(server.URL())
	next.PreloadAdvice(m.Snapshot().Frame)
	frames := next.Subscribe(64).Frames()
	run(t, next)
	if items := bedtest.Receive(t, "the first frame", frames).Advice.Items; len(items) != 1 || items[0].ID != id || !items[0].Dismissed {
		t.Errorf("it begins with %+v", items)
	}
}
