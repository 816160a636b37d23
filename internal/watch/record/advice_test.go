package record

import (
	"testing"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestTheHistoryKeepsAdviceWhenItChangesAndWithoutPrivateKeys(t *testing.T) {
	const key = "export:ann@example.com"
	big := triage.Item{ID: "big-keys-1", Keys: []string{key}, Summary: triage.M("advice.big", triage.Key(key), triage.Bytes(2e6))}
	advice := []*triage.Advice{{}, {Items: []triage.Item{big}}}
	dir := t.TempDir()
	h := keepIn(t, dir)
	for i, f := range quietFrames(40) {
		f.Advice = advice[i/20]
		check(t, h.Write(f))
	}
	check(t, h.Close())
	frames := kept(t, dir)
	for i, f := range frames {
		if has := f.Advice != nil; has != (i%20 == 0) {
			t.Fatalf("frame %d has advice: %t", i, has)
		}
	}
	if item := frames[20].Advice.Items[0]; item.ID != big.ID || item.Keys[0] != "export:*" || item.Summary.Args[0].S != "export:*" {
		t.Errorf("kept %+v", item)
	}
}
