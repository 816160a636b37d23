// Package keyname reads the names of Redis keys: which family a key is of,
// which names guard something, and which parts may be shown under redaction.
package keyname

import (
	"encoding/binary"
	"strings"
)

// MaxKey is the most of a key's name that is kept. A longer one is cut, and cannot be cured.
const MaxKey = 1024

const (
	javaObject = "\xac\xed\x00\x05"
	javaString = javaObject + "t" // two bytes of length follow

	// JavaGlob leads the pattern of keys that Java has serialised as strings.
	JavaGlob = javaString + "??"
)

// Unwrap takes the header of Java's serialisation off a key or a pattern.
func Unwrap(key string) (body string, java bool) {
	if len(key) >= len(JavaGlob) && strings.HasPrefix(key, javaString) {
		return key[len(JavaGlob):], true
	}
	return key, false
}

// Wrap serialises a key as Java does.
func Wrap(body string) string {
	return string(binary.BigEndian.AppendUint16([]byte(javaString), uint16(len(body)))) + body
}

var globQuoter = strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `\`, `\\`)

// Quote returns the Redis glob that matches only literal.
func Quote(literal string) string { return globQuoter.Replace(literal) }
