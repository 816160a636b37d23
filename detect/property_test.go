package detect

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// The names are few, so that the parts of a detail often speak of the same key or statement.
var (
	someKeys     = []string{"product:7", "product:7", "product:8", "user:7", "home", "lock:product:7", ""}
	someFamilies = []string{"product:*", "user:*", "home", "lock:product:*"}
	someShapes   = []string{"SELECT * FROM products WHERE id = ?", "SELECT * FROM products WHERE id = ?", "SELECT * FROM t WHERE id IN (?, ?)", "UPDATE t SET a = ?"}
	someIDs      = []string{"7", "7", "8", ""}
)

// chaos fills in details by reflection, so that a new field is covered without a change here.
type chaos struct {
	*rand.Rand
	now time.Time
}

func pick[T any](c chaos, from ...T) T { return from[c.IntN(len(from))] }

func (c chaos) word(owner, field string) string {
	switch {
	case field == "Shape":
		return pick(c, someShapes...)
	case field == "SQL" || field == "Example" && !strings.HasPrefix(owner, "Family"):
		return strings.ReplaceAll(pick(c, someShapes...), "?", pick(c, someIDs...))
	case field == "Family" || field == "Pattern":
		return pick(c, someFamilies...)
	case field == "ID" || field == "Values":
		return pick(c, someIDs...)
	case field == "Key" || strings.HasPrefix(field, "Example"):
		return pick(c, someKeys...)
	}
	return pick(c, "", "id", "FLUSHALL", "DEL")
}

func (c chaos) fill(v reflect.Value, owner, field string) {
	switch p := v.Addr().Interface().(type) {
	case *keyname.Set:
	case *time.Time:
		*p = pick(c, time.Time{}, c.now, c.now.Add(-100*time.Millisecond), c.now.Add(-time.Second), c.now.Add(20*time.Second))
	case *time.Duration:
		*p = pick(c, 0, time.Millisecond, time.Second, time.Second, time.Hour)
		if field == "Span" { // Whatever was measured took some time.
			*p = max(*p, time.Millisecond)
		}
	case *string:
		*p = c.word(owner, field)
	case *bool:
		*p = c.IntN(2) == 0
	case *int:
		*p = pick(c, 0, 1, 4, 4, 40, 900)
	case *float64:
		*p = pick(c, 0, 0.5, 40, 9000)
	default:
		c.fillComposite(v, owner, field)
	}
}

func (c chaos) fillComposite(v reflect.Value, owner, field string) {
	switch v.Kind() {
	case reflect.Pointer:
		if v.SetZero(); c.IntN(5) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			c.fill(v.Elem(), owner, field)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), c.IntN(4), 4))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			c.fill(v.Index(i), owner, field)
		}
	case reflect.Struct:
		for f, value := range v.Fields() {
			c.fill(value, v.Type().Name(), f.Name)
		}
	default:
	}
}

// chaoticRun returns samples in which each part of the detail, and the load, lasts a few polls and then changes.
func chaoticRun(t *testing.T, seed uint64) (samples []triage.Sample) {
	m := newModel(t)
	c, l := chaos{Rand: rand.New(rand.NewPCG(seed, 0))}, usualLoad
	var detail triage.Detail
	for range 80 {
		if c.IntN(12) == 0 {
			l = pick(c, usualLoad, usualLoad, attack(600), load{hits: 300, refills: 1500, expired: 9000}, load{redis: triage.Down, bypassing: 2000}, load{})
		}
		s := m.sample(l)
		c.now = s.At
		for f, part := range reflect.ValueOf(&detail).Elem().Fields() {
			if c.IntN(4) == 0 {
				c.fill(part, "Detail", f.Name)
			}
		}
		s.Detail = new(detail)
		s.Nodes[1].Metrics[triage.Running] = triage.Of(pick(c, 1.0, 4, 40))
		s.Nodes[c.IntN(2)].Metrics[c.IntN(int(triage.NumMetrics))] = pick(c, triage.Value{}, triage.Of(0), triage.Of(1e6))
		samples = append(samples, s)
	}
	return samples
}

func TestAnyDetailGivesASoundVerdict(t *testing.T) {
	t.Parallel()
	kinds := map[triage.Kind]bool{}
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			samples, d, twin := chaoticRun(t, seed), New(triage.Thresholds{}), New(triage.Thresholds{})
			for i, s := range samples {
				v := d.Step(s)
				if again := twin.Step(s); !reflect.DeepEqual(v, again) {
					t.Fatalf("poll %d: the same samples gave two verdicts:\n%+v\n%+v", i, v, again)
				}
				for _, f := range v.Findings {
					kinds[f.Kind] = true
					checkSound(t, f, v)
				}
			}
			if !reflect.DeepEqual(samples, chaoticRun(t, seed)) {
				t.Error("Step changed a sample, which others read too")
			}
		})
	}
	for _, kind := range []triage.Kind{triage.Penetration, triage.Breakdown, triage.Avalanche, triage.Database} {
		if !kinds[kind] {
			t.Errorf("no run came to a %s, so its code was not tried", kind)
		}
	}
}

func checkSound(t *testing.T, f triage.Finding, v triage.Verdict) {
	t.Helper()
	if v.State == triage.Healthy || v.State == triage.Learning {
		t.Fatalf("%s beside a %s", v.State, f.Kind)
	}
	if len(f.Keys) > 0 && !slices.Contains(someKeys, f.Keys[0]) {
		t.Fatalf("it names %q, which no sample holds", f.Keys[0])
	}
	for _, m := range append([]triage.Msg{f.Summary}, f.Evidence...) {
		if said := (text.Printer{}).Msg(m); said == "" || strings.Contains(said, "NaN") || strings.Contains(said, "Inf") {
			t.Fatalf("a %s says %q", f.Kind, said)
		}
	}
}
