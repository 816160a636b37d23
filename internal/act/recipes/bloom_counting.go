package recipes

import "fmt"

// A deletable filter is a filter of version 1 that is switched off for good, followed by a counter of four bits for each bit.
//
//	CTBF1 0 07 0009585059 C2695bc46b
//	      │ k  m           │when the build began, in hexadecimal
//	      always 0         state: 0 lets every id pass, 1 answers checks, 2 takes removes as well
//
// A place is taken if its counter is above 0 or its bit is set. The bits hold the ids that can never be removed: those
// added before state 2, and those added by the script of version 1, which knows no counters. The check script of
// version 1 sees a filter that is off. So applications can move to the newer scripts one at a time, and lose no id.
const (
	// DeletableStateOffset is the byte of the header that holds the state.
	DeletableStateOffset = 23
	// A counter that reaches saturated stays there, since it no longer knows how many ids it stands for.
	saturated = 15
)

// SizeDeletableBloom is SizeBloom for a filter with counters.
func SizeDeletableBloom(n uint64, p float64) (Bloom, error) {
	b, err := SizeBloom(n, p)
	b.Deletable = true
	if err == nil && b.Len()+SealLen > maxString {
		return Bloom{}, fmt.Errorf("%d ids at an error rate of %v need more than the 512 MB that a Redis string holds: allow a higher rate, or leave out --deletable", n, p)
	}
	return b, err
}

// StateOffset is the byte that SETRANGE sets to "1" to switch this filter on.
func (b Bloom) StateOffset() int {
	if b.Deletable {
		return DeletableStateOffset
	}
	return BloomReadyOffset
}

// CountersAt is the byte at which the bits end and any counters begin.
func (b Bloom) CountersAt() int64 { return BloomHeaderLen + int64((b.Bits+7)/8) }

// Counter is half of a byte of a deletable filter.
type Counter struct {
	At    int64 // the byte
	shift uint8
}

// CounterOf returns the counter of a bit, given as AppendOffsets gives it. An even bit has the low half of its byte.
func (b Bloom) CounterOf(offset uint64) Counter {
	place := offset - BloomHeaderLen*8
	return Counter{At: b.CountersAt() + int64(place/2), shift: uint8(place%2) * 4}
}

// In reads the counter from its byte.
func (c Counter) In(pair byte) byte { return pair >> c.shift & saturated }

func (c Counter) raise(stored []byte) {
	if c.In(stored[c.At]) < saturated {
		stored[c.At] += 1 << c.shift
	}
}

// TakenPlaces counts the places in use at the start of a deletable filter, given its first bits and its first counters.
func TakenPlaces(bits, counters []byte) (taken, of int) {
	of = min(8*len(bits), 2*len(counters))
	for place := range of {
		if bits[place/8]&(0x80>>(place%8)) != 0 || counters[place/2]>>(place%2*4)&saturated != 0 {
			taken++
		}
	}
	return taken, of
}
