// Package triage is the vocabulary that the other packages share: samples,
// findings, verdicts and plans.
//
// Keys, SQL and server errors are held as raw bytes in strings, which need not
// be UTF-8. Only the text package may turn them into output. A value that has
// been published in a frame or a snapshot is never changed again.
//
// Each field of text in a frame has a tag that says what it holds: a "key", a "family", "sql", a "value", or a
// "name", which is never private. What is stored, sent and redacted follows from it. A field without one is hidden.
package triage

import "math"

// Value is a measurement. The zero value is "not measured", and V is never NaN or infinite.
type Value struct {
	V  float64
	OK bool
}

// Of returns v as a measurement, or a gap if v is not finite.
func Of(v float64) Value {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return Value{}
	}
	return Value{V: v, OK: true}
}

// Or returns the measurement, or fallback if there is none.
func (v Value) Or(fallback float64) float64 {
	if !v.OK {
		return fallback
	}
	return v.V
}

// Plus returns v + w, or a gap if either is one.
func (v Value) Plus(w Value) Value { return both(v, w, v.V+w.V) }

// Minus returns v − w, or a gap if either is one.
func (v Value) Minus(w Value) Value { return both(v, w, v.V-w.V) }

// Over returns v / w, or a gap if either is one or w is zero.
func (v Value) Over(w Value) Value { return both(v, w, v.V/w.V) }

func both(v, w Value, result float64) Value {
	if !v.OK || !w.OK {
		return Value{}
	}
	return Of(result)
}
