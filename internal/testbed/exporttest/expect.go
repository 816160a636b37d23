package exporttest

import (
	"strings"
	"testing"
)

func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func Contains(t *testing.T, out string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%.6000s", want, out)
		}
	}
}

func Lacks(t *testing.T, out string, unwanted ...string) {
	t.Helper()
	for _, s := range unwanted {
		if i := strings.Index(out, s); i >= 0 {
			t.Errorf("%q in: %q", s, out[max(0, i-80):min(len(out), i+80)])
		}
	}
}
