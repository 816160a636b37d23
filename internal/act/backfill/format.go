package backfill

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cachetriage/cachetriage/internal/act/keyspace"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// formats are those that no SQL recipe reproduces, by how their values begin. Each has a phrase "cure.format.NAME".
var formats = []struct {
	name triage.Msg
	is   func(value string) bool
}{
	{triage.M("cure.format.java"), begins("\xac\xed")},
	{triage.M("cure.format.pickle"), func(v string) bool {
		return begins("\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05")(v) && strings.HasSuffix(v, ".")
	}},
	{triage.M("cure.format.php"), regexp.MustCompile(`^([aOCs]:\d+:["{]|[ibd]:[-.\d]+;$)`).MatchString},
	{triage.M("cure.format.igbinary"), begins("\x00\x00\x00\x02")},
	{triage.M("cure.format.marshal"), begins("\x04\x08", "\x00\x04\x08", "\x00\x11")}, // the last two are Rails' wrappers
	{triage.M("cure.format.typed-json"), begins(`{"@class"`, `{"@type"`)},
	{triage.M("cure.format.compressed"), begins("\x1f\x8b", "\x78\x01", "\x78\x9c", "\x78\xda", "\x28\xb5\x2f\xfd", "\x04\x22\x4d\x18")},
	// A map or an array. No UTF-8 text begins with most of these bytes.
	{triage.M("cure.format.msgpack"), func(v string) bool { return !utf8.ValidString(v) && (v[0]&0xe0 == 0x80 || v[0]&0xfc == 0xdc) }},
}

func begins(prefixes ...string) func(string) bool {
	return func(value string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) })
	}
}

// ForeignFormat names a format in the family that no SQL recipe reproduces, or is empty.
func (k LiveKeys) ForeignFormat() triage.Msg {
	for _, row := range k.Entries {
		if row.Kind != "string" && row.Kind != "hash" {
			return triage.M("cure.format.kind", triage.Name(row.Kind))
		}
		for _, value := range valuesOf(row.Value) {
			for _, format := range formats {
				if format.is(value) {
					return format.name
				}
			}
		}
	}
	return triage.Msg{}
}

// valuesOf is a string's text. Of a hash it is a value only where all are serialised: one such column does not make a row foreign.
func valuesOf(v keyspace.Value) []string {
	if !v.Hash {
		return v.Parts
	}
	if len(v.Parts) == 2 || strings.HasPrefix(v.Parts[0], "\xac\xed") {
		return v.Parts[1:2]
	}
	return nil
}
