package bedtest

import (
	"iter"
	"testing"
	"time"
)

// Patience is how long a test waits for anything. Only a failing test waits that long.
const Patience = 90 * time.Second

// Eventually polls until the condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; !holds(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", Patience, what)
		}
		time.Sleep(pause)
	}
}

// Receive returns the channel's next value, or the zero value if it is closed. It fails the test if neither comes.
func Receive[T any](t testing.TB, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("waited %v for %s", Patience, what)
	}
	return value
}

// Range yields the channel's values until it is closed. It fails the test if the loop as a whole outlasts Patience.
func Range[T any](t testing.TB, what string, from <-chan T) iter.Seq[T] {
	return func(yield func(T) bool) {
		t.Helper()
		deadline := time.After(Patience)
		for {
			select {
			case value, open := <-from:
				if !open || !yield(value) {
					return
				}
			case <-deadline:
				t.Fatalf("waited %v for %s", Patience, what)
			}
		}
	}
}

// Await calls a function that blocks, such as a WaitGroup's Wait, and fails the test if it does not return.
func Await(t testing.TB, what string, wait func()) {
	t.Helper()
	returned := make(chan struct{})
	go func() {
		defer close(returned)
		wait()
	}()
	Receive(t, what, returned)
}
