package record

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var epoch = time.Date(2026, 1, 5, 14, 0, 0, 123456789, time.UTC)

// filled returns a frame with every field set, those added later included. Each string comes from word.
func filled(word func(path string) string) triage.Frame {
	var f triage.Frame
	fill(reflect.ValueOf(&f).Elem(), "", word, rand.New(rand.NewPCG(1, 2)), 0)
	return f
}

func fill(v reflect.Value, path string, word func(string) string, random *rand.Rand, args int) {
	switch p := v.Addr().Interface().(type) {
	case *time.Time:
		*p = epoch.Add(time.Duration(random.Int64N(1e12)))
		return
	case *triage.Arg:
		args++
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.String:
		v.SetString(word(path))
	case reflect.Float64:
		v.SetFloat(random.NormFloat64() * 1000)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), path, word, random, args)
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && args < 2 {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		}
		for i := range v.Len() {
			fill(v.Index(i), path, word, random, args)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), v.Type().Name()+"."+v.Type().Field(i).Name, word, random, args)
		}
	default:
		if v.CanInt() {
			v.SetInt(1 + random.Int64N(100))
		} else {
			v.SetUint(1 + random.Uint64N(4))
		}
	}
}

// quiet is the frame of the nth second of a healthy Redis and MySQL.
func quiet(n int) triage.Frame {
	random := rand.New(rand.NewPCG(uint64(n), 7))
	f := triage.Frame{
		Sample: triage.Sample{At: second(n), Span: time.Second, Nodes: []triage.Node{
			{Source: triage.Redis, Addr: "cache1:6379", Status: triage.Up},
			{Source: triage.MySQL, Addr: "db1:3306", Status: triage.Up},
		}},
		Verdict: triage.Verdict{State: triage.Healthy},
	}
	for m := range triage.ProbeP50 {
		v := triage.Of(1000 + 200*random.NormFloat64())
		if m.Source() == triage.Redis {
			f.Sample.Nodes[0].Metrics[m] = v
		} else {
			f.Sample.Nodes[1].Metrics[m] = v
		}
		f.Verdict.Usual[m] = triage.Of(1000 + 5*random.NormFloat64())
	}
	f.Sample.Detail = &triage.Detail{Statements: &triage.Statements{Span: time.Second}}
	for i := range 12 {
		f.Sample.Detail.Statements.List = append(f.Sample.Detail.Statements.List, triage.Statement{
			Shape: fmt.Sprintf("SELECT name FROM table%d WHERE id = ?", i), Calls: 100 * random.Float64(), Rows: 100 * random.Float64(),
		})
	}
	return f
}

func second(n int) time.Time { return epoch.Add(time.Duration(n) * time.Second) }

func quietFrames(n int) []triage.Frame {
	frames := make([]triage.Frame, n)
	for i := range frames {
		frames[i] = quiet(i)
	}
	return frames
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func recorded(t testing.TB, info Info, frames ...triage.Frame) (path string, data []byte) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "run.ctr")
	w, err := CreateWhole(path, info)
	check(t, err)
	for _, f := range frames {
		check(t, w.Write(f))
	}
	check(t, w.Close())
	data, err = os.ReadFile(path)
	check(t, err)
	return path, data
}

func readAll(a *Archive) (frames []triage.Frame, errs []error) {
	for f, err := range a.Frames(time.Time{}, time.Time{}) {
		if err != nil {
			errs = append(errs, err)
		} else {
			frames = append(frames, f)
		}
	}
	return frames, errs
}
