// Package nullmarker is the one list of what applications cache for "no such row". The printed fixes take their
// markers from it, and the cures that lengthen TTLs leave all of them alone.
package nullmarker

import "fmt"

// The markers that the printed fixes spell out.
const (
	Plain     = "__NULL__"
	WordPress = "__absent__"
)

// springNull is Spring Cache's NullValue, as Java serialises it.
const springNull = "\xac\xed\x00\x05sr\x00+org.springframework.cache.support.NullValue\x00\x00\x00\x00\x00\x00\x00\x01\x02\x00\x00xp"

const igbinary = "\x00\x00\x00\x02"

// Usual lists the markers as Redis holds them. Taking a value for one only leaves its TTL as it is.
func Usual() []string {
	markers := []string{
		"", "null", "NULL", "nil", "None", "false", "*", "{}", "[]", springNull,
		"N;", "b:0;", "a:0:{}", // PHP's null, false and empty array
		igbinary + "\x00", igbinary + "\x04", // null and false
		"\x80\x02N.", "\x80\x03N.", "\x80\x04N.", "\x80\x05N.", // Python's None, in each protocol of pickle
		"\x04\x080", // Ruby's nil
		"\xc0",      // MessagePack's
	}
	for _, text := range []string{Plain, WordPress} {
		asJSON, asPHP, asIgbinary := `"`+text+`"`, fmt.Sprintf(`s:%d:"%s";`, len(text), text), fmt.Sprintf("%s\x11%c%s", igbinary, len(text), text)
		markers = append(markers, text, asJSON, asPHP, asIgbinary)
	}
	return markers
}
