package resp

import (
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const eventSize = 50

// flow is a socket on a clock of its own, on which events of one size come at given times.
type flow struct {
	clock time.Duration
	due   []time.Duration
	wakes int
}

func (f *flow) Read(p []byte) (int, error) {
	if len(f.due) > 0 {
		f.clock = max(f.clock, f.due[0])
	}
	return f.readAfter(0, p)
}

func (f *flow) readAfter(d time.Duration, p []byte) (n int, err error) {
	f.clock += d
	f.wakes++
	if len(f.due) == 0 {
		return 0, io.EOF
	}
	for ; len(f.due) > 0 && f.due[0] <= f.clock && n+eventSize <= len(p); n += eventSize {
		f.due = f.due[1:]
	}
	return n, nil
}

func (*flow) setQuiet(bool) error { return nil }
func (*flow) close()              {}

// hear returns the time that each event is given, and how often the reader woke.
func hear(due []time.Duration, allowed bool) (heard []time.Duration, wakes int) {
	f, zero := &flow{due: due}, time.Unix(0, 0)
	b := &batches{socket: f, since: zero, allowed: allowed, now: func() time.Time { return zero.Add(f.clock) }}
	for buffer := make([]byte, bufferSize); ; {
		n, err := b.Read(buffer)
		if err != nil {
			return heard, f.wakes
		}
		for unread := n - eventSize; unread >= 0; unread -= eventSize {
			heard = append(heard, b.arrival(unread).Sub(zero))
		}
	}
}

func atRandom(r *rand.Rand, rate float64, from, to time.Duration) (due []time.Duration) {
	for at := from; at < to; at += time.Duration(r.ExpFloat64() / rate * float64(time.Second)) {
		due = append(due, at)
	}
	return due
}

func TestASteadyFlowIsReadInBatchesAndStillTimed(t *testing.T) {
	due := atRandom(rand.New(rand.NewPCG(1, 1)), 200, 0, time.Minute)
	heard, wakes := hear(due, true)
	var sum time.Duration
	for i := range due {
		sum += (heard[i] - due[i]).Abs()
		if (heard[i] - due[i]).Abs() > batchSpan {
			t.Fatalf("the event at %s is put at %s", due[i], heard[i])
		}
	}
	if mean := sum / time.Duration(len(due)); mean > 7*time.Millisecond || wakes > len(due)/6 || !slices.IsSorted(heard) {
		t.Errorf("%d wakes for %d events, which are out by %s on average", wakes, len(due), mean)
	}
}

func TestStampedEventsAreReadInBatchesAndNeverFallBehind(t *testing.T) {
	const pause = 10 * time.Millisecond
	// The faster flow fills the buffer several times in a pause.
	for _, rate := range []float64{2000, 4 * bufferSize / eventSize / pause.Seconds()} {
		r := rand.New(rand.NewPCG(1, 1))
		due := slices.Concat(atRandom(r, rate, 0, time.Second), atRandom(r, rate, 5*time.Second, 6*time.Second))
		f := &flow{due: due}
		b := &batches{socket: f, pause: pause, now: time.Now}
		buffer := make([]byte, bufferSize/eventSize*eventSize)
		for read := 0; read < len(due); {
			n, err := b.Read(buffer)
			if late := f.clock - due[read]; err != nil || late > pause {
				t.Fatalf("at %.0f a second, the event at %s was read %s late: %v", rate, due[read], late, err)
			}
			read += n / eventSize
		}
		if f.wakes > len(due)/15 {
			t.Errorf("at %.0f a second, %d wakes for %d events", rate, f.wakes, len(due))
		}
	}
}

func TestOtherFlowsAreTimedExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		rate    float64
		allowed bool
	}{"a trickle": {20, true}, "batches not allowed": {200, false}} {
		due := atRandom(r, c.rate, 0, time.Minute)
		if heard, _ := hear(due, c.allowed); !slices.Equal(heard, due) {
			t.Errorf("%s: the times differ", name)
		}
	}
}

// A key expires, and 40 requests fill it a tenth of a second later. Meanwhile the other events go on, or stop.
func TestAShortStampedeKeepsItsSilence(t *testing.T) {
	const rebuild = 100 * time.Millisecond
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 1))
		went := 3*time.Second + time.Duration(r.Int64N(int64(time.Second)))
		othersEnd := []time.Duration{went, 5 * time.Second}[seed%2]
		due := slices.Concat(atRandom(r, 70+400*r.Float64(), 0, othersEnd), []time.Duration{went}, atRandom(r, 400, went+rebuild, went+2*rebuild))
		slices.Sort(due)
		heard, _ := hear(due, true)
		if silence := heard[slices.Index(due, went+rebuild)] - heard[slices.Index(due, went)]; (silence - rebuild).Abs() > rebuild/2 {
			t.Errorf("seed %d: a silence of %s is heard as %s", seed, rebuild, silence)
		}
	}
}
