package detect_test

import (
	"crypto/sha256"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cachetriage/cachetriage/detect"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/tools/accuracy/score"
)

// Keys and tables are renamed apart, so that afterwards they share no word.
func TestTheKindsDoNotRestOnNames(t *testing.T) {
	t.Parallel()
	for r := range recordings(t) {
		if r.truth.Faults != nil && r.truth.Faults[0].Onset.Before(r.truth.Launch) {
			continue // with no calm to learn from, a table's name may be all that ties its statement to the cache
		}
		want := kinds(r.frames)
		for i := range r.frames {
			rename(reflect.ValueOf(&r.frames[i].Sample.Detail).Elem(), "")
		}
		if got := kinds(r.frames); !slices.Equal(got, want) {
			t.Errorf("%s: found %q, and with other names %q", r.name, want, got)
		}
	}
}

func kinds(frames []triage.Frame) (found []triage.Kind) {
	for _, frame := range score.Redetect(frames, detect.New(triage.Thresholds{})) {
		for _, f := range frame.Verdict.Findings {
			found = append(found, f.Kind)
		}
	}
	slices.Sort(found)
	// Names do decide that sessions and counters get no warning of a wave.
	return slices.DeleteFunc(slices.Compact(found), func(k triage.Kind) bool { return k == triage.ExpiryWave })
}

// rename rewrites the names under v, which is the named field of a struct. It copies what frames may share.
func rename(v reflect.Value, field string) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			copied := reflect.New(v.Type().Elem())
			copied.Elem().Set(v.Elem())
			v.Set(copied)
			rename(v.Elem(), field)
		}
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			rename(v.Index(i), field)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if f := v.Type().Field(i); f.IsExported() {
				rename(v.Field(i), f.Name)
			}
		}
	case reflect.String:
		v.SetString(renamed(v.String(), field))
	default:
	}
}

var (
	word = regexp.MustCompile(`[A-Za-z]{3,}`)
	// name is an identifier in a shape, whose keywords are in capitals.
	name = regexp.MustCompile(`\b[a-z][a-z_0-9]+`)
)

func renamed(text, field string) string {
	switch field {
	case "Key", "Family", "Pattern", "Glob", "Prefixes", "Examples", "Values", "ID", "Example":
		return word.ReplaceAllStringFunc(text, func(w string) string {
			// Hexadecimal belongs to an id, and a lock stays a lock.
			if strings.Trim(w, "abcdef") == "" || keyname.Guarded(w) {
				return w
			}
			return hashed("key", w)
		})
	case "Shape", "Column":
		return name.ReplaceAllStringFunc(text, func(w string) string { return hashed("sql", w) })
	default:
		return text
	}
}

// hashed returns a word of the same length, in letters that are no hexadecimal digits.
func hashed(salt, word string) string {
	sum, letters := sha256.Sum256([]byte(salt+word)), []byte(word)
	for i := range letters {
		letters[i] = 'g' + sum[i%len(sum)]%20
	}
	return string(letters)
}
