package record

import (
	"reflect"

	"github.com/cachetriage/cachetriage/internal/shared/sqltext"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// dropSecrets cuts each statement of a frame just read down to what may be kept.
// The first release stored them all whole, CREATE USER … IDENTIFIED BY included.
func dropSecrets(f *triage.Frame) {
	dropSecretsIn(reflect.ValueOf(f.Verdict.Findings))
	dropSecretsIn(reflect.ValueOf(f.Sample.Detail))
	dropSecretsIn(reflect.ValueOf(f.Advice))
}

// dropSecretsIn changes v in place. The values beside a statement that it cuts are dropped, since they came from it.
func dropSecretsIn(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		dropSecretsIn(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			dropSecretsIn(v.Index(i))
		}
	case reflect.Struct:
		for _, f := range textFields(v.Type()) {
			field := v.Field(f.index)
			if f.holds != holdsSQL || field.Kind() != reflect.String {
				dropSecretsIn(field)
			} else if sqltext.HasPrivateValues(field.String()) {
				field.SetString(sqltext.Keep(field.String()))
				dropValues(v)
			}
		}
	}
}

func dropValues(owner reflect.Value) {
	for _, f := range textFields(owner.Type()) {
		if f.holds == holdsValue {
			owner.Field(f.index).SetZero()
		}
	}
}
