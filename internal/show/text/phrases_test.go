package text

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var slotPattern = regexp.MustCompile(`\{(\d+)[|}]`)

func slots(template string) []int {
	var list []int
	for _, m := range slotPattern.FindAllStringSubmatch(template, -1) {
		n, _ := strconv.Atoi(m[1])
		list = append(list, n)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func TestTranslationsUseTheSameArguments(t *testing.T) {
	for id, p := range phrases {
		if p.en == "" || p.zh == "" || !slices.Equal(slots(p.en), slots(p.zh)) {
			t.Errorf("%s: %q and %q", id, p.en, p.zh)
		}
	}
}

func TestEnglishHasAnASCIIForm(t *testing.T) {
	for id, p := range phrases {
		if plain := toASCII.Replace(p.en); strings.ContainsFunc(plain, func(r rune) bool { return r > '~' }) {
			t.Errorf("%s: %q", id, plain)
		}
	}
}
