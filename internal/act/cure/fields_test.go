package cure

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/internal/show/text"
)

func TestKeysSurviveTheirField(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bytes := rapid.SliceOf(rapid.SampledFrom([]byte("a \"\\x0\n\x00\xac`")))
		keys := rapid.SliceOf(rapid.Map(bytes, func(b []byte) string { return string(b) })).Draw(t, "keys")
		if got := splitKeys(text.Unescape((text.Printer{}).Escape(JoinKeys(keys)))); !slices.Equal(got, keys) {
			t.Fatalf("got %q", got)
		}
	})
}
