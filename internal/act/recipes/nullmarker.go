package recipes

import "fmt"

const (
	// PlainMarker is the marker of the printed fixes for Go and Java.
	PlainMarker = "__NULL__"
	// MarkerKeySuffix ends the name of a marker that has a key of its own. Such a key may hold anything.
	MarkerKeySuffix = ":absent"
)

// springNull is Spring Cache's NullValue, as Java serialises it.
const springNull = "\xac\xed\x00\x05sr\x00+org.springframework.cache.support.NullValue\x00\x00\x00\x00\x00\x00\x00\x01\x02\x00\x00xp"

const igbinary = "\x00\x00\x00\x02"

// UsualMarkers lists the markers as Redis holds them. Taking a value for one only leaves its TTL as it is.
func UsualMarkers() []string {
	markers := []string{
		"", "null", "NULL", "nil", "None", "false", "*", "{}", "[]", springNull,
		"N;", "b:0;", "a:0:{}", // PHP's null, false and empty array
		igbinary + "\x00", igbinary + "\x04", // null and false
		"\x80\x02N.", "\x80\x03N.", "\x80\x04N.", "\x80\x05N.", // Python's None, in each protocol of pickle
		"\x04\x080", // Ruby's nil
		"\xc0",      // MessagePack's
	}
	for _, text := range []string{PlainMarker, "__absent__"} {
		asJSON, asPHP, asIgbinary := `"`+text+`"`, fmt.Sprintf(`s:%d:"%s";`, len(text), text), fmt.Sprintf("%s\x11%c%s", igbinary, len(text), text)
		markers = append(markers, text, asJSON, asPHP, asIgbinary)
	}
	return markers
}
