package triage

import "time"

// Msg is a sentence not yet in any language. Recordings hold messages, so an
// id keeps its arguments' meaning for good. The zero value says nothing.
type Msg struct {
	ID   string `holds:"name"` // a Phrase of the release that made the message
	Args []Arg
}

// Phrase is the id of a sentence in package text. Write it as a literal, or add to one a type that has constants:
// a test there lists every id that the program can make, and checks that each is defined and given its arguments.
type Phrase string

// M makes a message.
func M(id Phrase, args ...Arg) Msg { return Msg{ID: string(id), Args: args} }

// Empty reports whether the message says nothing.
func (m Msg) Empty() bool { return m.ID == "" }

// SamePhrase reports whether two messages are the same sentence, whatever their arguments.
func (m Msg) SamePhrase(other Msg) bool { return m.ID == other.ID }

// Negated says that a sign of the decision table was not seen.
func (m Msg) Negated() Msg { return Msg{ID: m.ID + ".not", Args: m.Args} }

// ArgKind says how an argument is printed, and whether redaction hides it. Recordings hold these numbers.
type ArgKind uint8

// The kinds of argument.
const (
	ArgName ArgKind = iota
	ArgKey
	ArgFamily
	ArgSQL
	ArgID
	ArgError
	ArgCount
	ArgAbout
	ArgRate
	ArgPercent
	ArgBytes
	ArgDuration
	ArgClock
	ArgList
	ArgMsg
)

// Arg is a typed argument of a message.
type Arg struct {
	Kind ArgKind
	N    float64
	S    string
	List []Arg
}

// Name is text that redaction leaves: a host, a table, a command, the operator's own words.
func Name(s string) Arg { return Arg{Kind: ArgName, S: s} }

// Key is a key, whose id redaction hides.
func Key(key string) Arg { return Arg{Kind: ArgKey, S: key} }

// Pattern is a family of keys.
func Pattern(family string) Arg { return Arg{Kind: ArgFamily, S: family} }

// SQLText is a statement, whose values redaction hides.
func SQLText(sql string) Arg { return Arg{Kind: ArgSQL, S: sql} }

// ID is a row's id, or anything else that redaction hides whole.
func ID(id string) Arg { return Arg{Kind: ArgID, S: id} }

// ErrorText is an error's words, whose quoted parts redaction hides.
func ErrorText(err error) Arg { return Arg{Kind: ArgError, S: err.Error()} }

// Count is a number, printed in full: 41,237.
func Count[N int | int64 | uint64 | float64](n N) Arg { return Arg{Kind: ArgCount, N: float64(n)} }

// About is an estimated count, printed whole and to two figures: 41,000.
func About(n float64) Arg { return Arg{Kind: ArgAbout, N: n} }

// Rate is so many a second: 2,900/s.
func Rate(perSecond float64) Arg { return Arg{Kind: ArgRate, N: perSecond} }

// Percent is a share from 0 to 1: 61%.
func Percent(share float64) Arg { return Arg{Kind: ArgPercent, N: share} }

// Bytes is a size: 1.8 MB.
func Bytes(n float64) Arg { return Arg{Kind: ArgBytes, N: n} }

// Duration is a length of time: 14 s.
func Duration(d time.Duration) Arg { return Arg{Kind: ArgDuration, N: d.Seconds()} }

// Clock is a time of day: 14:02:17.
func Clock(t time.Time) Arg { return Arg{Kind: ArgClock, N: float64(t.UnixMilli())} }

// List is each of items as an argument of one kind, with commas between.
func List(kind func(string) Arg, items []string) Arg {
	args := make([]Arg, len(items))
	for i, item := range items {
		args[i] = kind(item)
	}
	return Arg{Kind: ArgList, List: args}
}

// Sub is a message inside another.
func Sub(m Msg) Arg { return Arg{Kind: ArgMsg, S: m.ID, List: m.Args} }

// Measure is v in the unit of m.
func Measure(m Metric, v float64) Arg {
	kinds := [...]ArgKind{PerSecond: ArgRate, Number: ArgCount, Share: ArgPercent, Size: ArgBytes, Seconds: ArgDuration}
	return Arg{Kind: kinds[m.Unit()], N: v}
}

// Term is the word for a state, kind, cause, variant, confidence, shape, status or kind of evidence.
func Term[T ~string](term T) Msg {
	if term == "" {
		return Msg{}
	}
	return M("term." + Phrase(term))
}
