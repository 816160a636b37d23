package triage

import (
	"reflect"
	"testing"
)

func TestEveryFieldOfDetailIsOnePart(t *testing.T) {
	for field := range reflect.TypeFor[Detail]().Fields() {
		if field.Name == "Patterns" {
			continue
		}
		var d Detail
		if v := reflect.ValueOf(&d).Elem().FieldByIndex(field.Index); v.Kind() == reflect.Pointer {
			v.Set(reflect.New(field.Type.Elem()))
		} else {
			v.Set(reflect.MakeSlice(field.Type, 1, 1))
		}
		handlers := 0
		for _, p := range parts {
			if p.present(&d) {
				handlers++
			}
		}
		if handlers != 1 {
			t.Errorf("Detail.%s is a part of %d rows; give it one in evidenceRows", field.Name, handlers)
		}
	}
}

func TestEveryRowOfEvidenceIsComplete(t *testing.T) {
	seen := map[Evidence]bool{}
	for row := range EvidenceRows() {
		if row.Evidence == "" || seen[row.Evidence] || row.From == "" || row.English == "" || row.Chinese == "" {
			t.Errorf("%+v needs a name of its own, where it comes from, and its words in both languages", row)
		}
		seen[row.Evidence] = true
	}
}
