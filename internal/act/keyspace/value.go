package keyspace

import (
	"crypto/sha1" //nolint:gosec // The one hash that Redis's Lua has.
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
)

// Value is what a key holds: a string, or a hash's fields and values in turn.
type Value struct {
	Hash  bool
	Parts []string
}

// StringValue is the value of a string key.
func StringValue(s string) Value { return Value{Parts: []string{s}} }

// Digest is the same as digestLua's. It does not depend on the order of a hash's fields.
func (v Value) Digest() string {
	if !v.Hash {
		return sha1Hex(v.Parts[0])
	}
	var sums []string
	for pair := range slices.Chunk(v.Parts, 2) {
		sums = append(sums, sha1Hex(strconv.Itoa(len(pair[0]))+":"+pair[0]+pair[1]))
	}
	slices.Sort(sums)
	return "h" + sha1Hex(strings.Join(sums, ""))
}

// args are the value as storeLua takes it.
func (v Value) args(before ...any) []any {
	args := append(before, v.Hash)
	for _, part := range v.Parts {
		args = append(args, part)
	}
	return args
}

// Size is in bytes.
func (v Value) Size() int {
	n := 0
	for _, part := range v.Parts {
		n += len(part)
	}
	return n
}

func sha1Hex(s string) string {
	sum := sha1.Sum([]byte(s)) //nolint:gosec // See the import.
	return hex.EncodeToString(sum[:])
}
