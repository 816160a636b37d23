package stats

import (
	"bytes"
	"cmp"
	"iter"
)

// Info is a reply to Redis's INFO. It is read in place, and what it leaves out stays unknown.
type Info []byte

// InfoValue is what follows a field's name: a word, a number, or a list such as "keys=9,expires=2".
type InfoValue []byte

// Fields gives each line's name and value. A heading, such as "# Keyspace", has no value.
func (in Info) Fields() iter.Seq2[[]byte, InfoValue] {
	return func(yield func([]byte, InfoValue) bool) {
		for line := range bytes.Lines(in) {
			name, value, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(":"))
			if !yield(name, value) {
				return
			}
		}
	}
}

// Field is empty if the server did not give it.
func (in Info) Field(name string) InfoValue {
	for field, value := range in.Fields() {
		if string(field) == name {
			return value
		}
	}
	return nil
}

// Calls counts the calls of each command in INFO commandstats. A subcommand is named like "config|set".
func (in Info) Calls() map[string]uint64 {
	calls := map[string]uint64{}
	for field, value := range in.Fields() {
		if command, ok := CommandOf(field); ok {
			calls[string(command)] = value.Item("calls").Number().N
		}
	}
	return calls
}

// CommandOf returns the command that a field of INFO commandstats is about.
func CommandOf(field []byte) ([]byte, bool) { return bytes.CutPrefix(field, []byte("cmdstat_")) }

// Mode is "standalone", "cluster" or "sentinel". Valkey has its own name for the field.
func (in Info) Mode() string {
	return cmp.Or(in.Field("redis_mode").String(), in.Field("server_mode").String())
}

// IsReplica takes the value of the field "role".
func IsReplica(role InfoValue) bool { return string(role) == "slave" || string(role) == "replica" }

func (v InfoValue) String() string { return string(v) }

// Number drops any fraction.
func (v InfoValue) Number() Counter { return wholePart(v) }

// Item finds name=value in a list.
func (v InfoValue) Item(name string) InfoValue {
	for item := range bytes.SplitSeq(v, []byte(",")) {
		if key, value, _ := bytes.Cut(item, []byte("=")); string(key) == name {
			return value
		}
	}
	return nil
}
