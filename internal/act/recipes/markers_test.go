package recipes

import (
	"slices"
	"strings"
	"testing"
)

// A marker that is not in the list would be held and jittered like a value, and so hide a new row for longer.
func TestEveryMarkerThatAPrintedFixWritesIsInTheList(t *testing.T) {
	// How each fix marks an absent row, and the bytes that it leaves under the row's own key, if any.
	written := map[Target]struct{ code, stored string }{
		Go:        {`"__NULL__"`, "__NULL__"},
		Java:      {`"__NULL__"`, "__NULL__"},
		WordPress: {`$marker = "$key` + MarkerKeySuffix + `"`, ""},
		Laravel:   {"serialize(null)", "N;"},
		Django:    {`marker = f"{key}` + MarkerKeySuffix + `"`, "\x80\x05N."},
		GoZero:    {"", "*"}, // its own placeholder
		Spring:    {"NullValue", "\xac\xed\x00\x05sr\x00+org.springframework.cache.support.NullValue\x00\x00\x00\x00\x00\x00\x00\x01\x02\x00\x00xp"},
	}
	// These put a deadline in every value, so none of their TTLs is ever lengthened.
	dated := []Target{Rails, TypeORM}
	for _, fix := range Fixes() {
		if fix.Kind != KindNull || slices.Contains(dated, fix.Target) {
			continue
		}
		source, err := fix.Render(Params{})
		marker, known := written[fix.Target]
		if err != nil || !known || !strings.Contains(source, marker.code) {
			t.Errorf("%s: say here what its fix caches for an absent row (%v)", fix.Target, err)
		}
		if !slices.Contains(UsualMarkers(), marker.stored) {
			t.Errorf("%s: %q is not in the list", fix.Target, marker.stored)
		}
	}
}
