package warm

import (
	"testing"
	"time"
)

// simulate runs rounds against pages of a given cost, and returns the reads that they added each second, and the pages asked.
func simulate(t *testing.T, th *throttle, readsPerPage float64, latency time.Duration) (reads, pages float64) {
	t.Helper()
	var elapsed time.Duration
	for range 50 {
		n := th.size
		took := latency * time.Duration((n+th.atOnce-1)/th.atOnce)
		pause, err := th.after(round{asked: n, latency: latency}, took, float64(n)*readsPerPage+th.appReads*took.Seconds())
		if err != nil {
			t.Fatal(err)
		}
		elapsed, pages = elapsed+took+max(pause, 0), pages+float64(n)
	}
	return pages * readsPerPage / elapsed.Seconds(), pages / elapsed.Seconds()
}

func TestPagesAddHalfOfTheApplicationsReads(t *testing.T) {
	for appReads, want := range map[float64]float64{0: 100, 400: 200, 2000: 1000} {
		th := newThrottle(0, 0)
		th.appReads = appReads
		if added, _ := simulate(t, th, 30, 10*time.Millisecond); added > 1.01*want || added < 0.9*want {
			t.Errorf("beside %v reads a second, pages added %.0f, want %v", appReads, added, want)
		}
	}
}

func TestPagesSlowDownWhenTheSiteDoes(t *testing.T) {
	th := newThrottle(0, 0)
	if _, pages := simulate(t, th, 0, 10*time.Millisecond); pages < 90 || pages > 101 {
		t.Errorf("a quick site got %.0f pages a second, want 100", pages)
	}
	const slow = 300 * time.Millisecond
	if pause, _ := th.after(round{asked: 4, latency: slow}, slow, 0); pause < slow || th.atOnce != 1 {
		t.Errorf("after slow pages it rests for %v, and asks for %d at once", pause, th.atOnce)
	}
}
