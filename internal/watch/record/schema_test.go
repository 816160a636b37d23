package record

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"iter"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

var update = flag.Bool("update", false, "add the new fields to testdata/fields.txt")

// storedFields lists what a file depends on: each field's name and type, and the numbers behind metrics and arguments.
func storedFields() (lines []string) {
	seen := map[reflect.Type]bool{reflect.TypeFor[time.Time](): true}
	var describe func(t reflect.Type) string
	describe = func(t reflect.Type) string {
		switch {
		case t == reflect.TypeFor[triage.Metrics](), t == reflect.TypeFor[time.Duration]():
			return t.Name()
		case t.Kind() == reflect.Pointer:
			return describe(t.Elem())
		case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
			return "list of " + describe(t.Elem())
		case t.Kind() != reflect.Struct:
			return t.Kind().String()
		case !seen[t]:
			seen[t] = true
			for f := range t.Fields() {
				lines = append(lines, fmt.Sprintf("%s.%s %s", t.Name(), cmp.Or(f.Tag.Get("cbor"), f.Name), describe(f.Type)))
			}
		}
		return t.Name()
	}
	describe(reflect.TypeFor[triage.Frame]())
	describe(reflect.TypeFor[Info]())
	for m := range triage.NumMetrics {
		lines = append(lines, fmt.Sprintf("metric %02d %s", m, m.Name()))
	}
	for name, a := range map[string]triage.Arg{
		"name": triage.Name(""), "key": triage.Key(""), "family": triage.Pattern(""), "sql": triage.SQLText(""), "id": triage.ID(""),
		"error": triage.ErrorText(errMalformed), "count": triage.Count(0), "about": triage.About(0), "rate": triage.Rate(0),
		"percent": triage.Percent(0), "bytes": triage.Bytes(0), "duration": triage.Duration(0), "clock": triage.Clock(epoch),
		"list": triage.List(triage.Name, nil), "message": triage.Sub(triage.Msg{}),
	} {
		lines = append(lines, fmt.Sprintf("argument %02d %s", a.Kind, name))
	}
	return lines
}

// unread are fields that old recordings hold and that nothing ever showed. Reading skips them.
var unread = []string{"Node.Lifetime Lifetime", "Lifetime.HitRate Value", "Lifetime.DBReads Value"}

func TestNoStoredFieldIsRenamedOrRetyped(t *testing.T) {
	const path = "testdata/fields.txt"
	data, err := os.ReadFile(path)
	check(t, err)
	promised, present := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' }), storedFields()
	for _, line := range promised {
		if !slices.Contains(present, line) && !slices.Contains(unread, line) {
			t.Errorf("recordings hold %q, which the code no longer has; keep it, and add a new field beside it", line)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(promised, present))))
	if *update {
		check(t, os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644))
	} else if len(all) > len(promised) {
		t.Error("new fields are stored; pin them with `go test ./internal/watch/record -update`")
	}
}

// withFrame is a sound file that holds this CBOR as its frame.
func withFrame(t testing.TB, body []byte) []byte {
	t.Helper()
	var d memoryDisk
	w, err := start("crafted", &d, Info{})
	check(t, err)
	w.plain.Write(binary.BigEndian.AppendUint32(nil, uint32(len(body))))
	w.plain.Write(body)
	w.last = epoch
	check(t, w.Close())
	return d.Bytes()
}

type memoryDisk struct{ bytes.Buffer }

func (d *memoryDisk) WriteAt(b []byte, _ int64) (int, error) { return d.Write(b) }
func (*memoryDisk) Truncate(int64) error                     { return nil }
func (*memoryDisk) Close() error                             { return nil }

// The sample is never remade: it is what a user's disk holds.
func TestARecordingInTheFirstFormatOpensWhole(t *testing.T) {
	frames, err := ReadFile("testdata/v1.ctr")
	check(t, err)
	if len(frames) != 40 {
		t.Fatalf("%d frames", len(frames))
	}
	f := frames[18]
	found := f.Verdict.Findings[0]
	if found.Kind != triage.Breakdown || found.Keys[0] != "product:10086" || found.Rebuilders != 10 || found.Queries[0].Table != "products" ||
		!f.Sample.Totals()[triage.HitRate].OK || len(f.Sample.Detail.Processes.Running) == 0 || len(f.Events) == 0 {
		t.Errorf("got %+v", f)
	}
}

func TestFramesOfOtherReleasesOpen(t *testing.T) {
	type object = map[string]any
	var few, more []byte
	few = packValue(few, triage.Of(0.5))
	for range triage.NumMetrics + 3 {
		more = packValue(more, triage.Of(7))
	}
	body, err := cbor.Marshal(object{
		"Later":   object{"Anything": []int{1}},
		"Sample":  object{"At": epoch.Format(time.RFC3339), "Nodes": []object{{"Addr": "earlier", "Metrics": few}, {"Addr": "later", "Metrics": more, "Zone": "b"}}},
		"Verdict": object{"State": "healthy", "Alerts": []object{{"Metric": 250}}},
	})
	check(t, err)
	a, err := FromBytes("other", withFrame(t, body))
	check(t, err)
	frames, errs := readAll(a)
	if len(frames) != 1 || errs != nil {
		t.Fatalf("%d frames, %v", len(frames), errs)
	}
	nodes := frames[0].Sample.Nodes
	if nodes[0].Metrics != (triage.Metrics{triage.Of(0.5)}) || nodes[1].Metrics[triage.NumMetrics-1].V != 7 || len(frames[0].Verdict.Alerts) != 0 {
		t.Errorf("got %+v", frames[0])
	}
}

func TestASmallFileCannotAskForMuchMemory(t *testing.T) {
	type object = map[string]any
	checks := slices.Repeat([]object{{}}, maxList)
	body, err := cbor.Marshal(object{"Verdict": object{"Findings": slices.Repeat([]object{{"Table": checks}}, 400)}})
	check(t, err)
	a, err := FromBytes("bomb", withFrame(t, body))
	check(t, err)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	frames, errs := readAll(a)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; len(frames) != 0 || len(errs) != 1 || !errors.Is(errs[0], ErrDamaged) || used > 8<<20 {
		t.Errorf("%d frames, %v, %d bytes", len(frames), errs, used)
	}
}

func TestRedactionLeavesNoIDOrValue(t *testing.T) {
	const secret = "31337"
	f := filled(func(path string) string {
		owner, name, _ := strings.Cut(path, ".")
		switch {
		case slices.Contains([]string{"Query", "Statement", "Pile"}, owner) && name == "Example", name == "SQL":
			return "SELECT name FROM products WHERE id = " + secret
		case slices.Contains([]string{"Key", "Keys", "Example", "IDs", "Values"}, name):
			return "product:" + secret
		}
		return "plain"
	})
	f.Verdict.Why = triage.M("why", triage.Key("product:"+secret), triage.ID(secret), triage.ErrorText(errors.New("no row '"+secret+"'")),
		triage.Sub(triage.M("inner", triage.List(triage.SQLText, []string{"DELETE FROM t WHERE id = " + secret}))), triage.Name("db1"))
	before := fmt.Sprintf("%+v %+v", f, *f.Sample.Detail)
	path, _ := recorded(t, Info{Redacted: true}, f)
	frames, err := ReadFile(path)
	check(t, err)
	var plain bytes.Buffer
	check(t, appendFrame(&plain, frames[0]))
	if i := strings.Index(plain.String(), secret); i >= 0 {
		t.Errorf("the file holds %q", plain.String()[max(0, i-60):i+5])
	}
	got := frames[0].Verdict.Findings[0]
	if got.Keys[0] != "product:*" || got.Queries[0].Example != "SELECT name FROM products WHERE id = ?" || got.Kind != "plain" || frames[0].Verdict.Why.Args[4].S != "db1" {
		t.Errorf("too much is hidden: %+v", got)
	}
	if fmt.Sprintf("%+v %+v", f, *f.Sample.Detail) != before {
		t.Error("redaction changed a published frame")
	}
}

// fieldsOfText yields each field of a frame that holds text, with the name of its struct.
func fieldsOfText() iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		// An argument's kind says what it holds, and the patterns are families.
		seen := map[reflect.Type]bool{reflect.TypeFor[time.Time](): true, reflect.TypeFor[triage.Arg](): true, reflect.TypeFor[keyname.Pattern](): true}
		for owners := []reflect.Type{reflect.TypeFor[triage.Frame]()}; len(owners) > 0; owners = owners[1:] {
			for f := range owners[0].Fields() {
				of := f.Type
				for slices.Contains([]reflect.Kind{reflect.Slice, reflect.Array, reflect.Pointer}, of.Kind()) {
					of = of.Elem()
				}
				if of.Kind() == reflect.Struct && !seen[of] {
					seen[of], owners = true, append(owners, of)
				}
				if of == reflect.TypeFor[string]() && !yield(owners[0].Name(), f) {
					return
				}
			}
		}
	}
}

func TestEveryFieldOfTextSaysWhatItHolds(t *testing.T) {
	known := []content{holdsName, holdsKey, holdsFamily, holdsSQL, holdsValue}
	for owner, f := range fieldsOfText() {
		if !slices.Contains(known, content(f.Tag.Get("holds"))) {
			t.Errorf("%s.%s would be hidden in every output; give it a tag `holds:\"…\"`, with one of %v", owner, f.Name, known)
		}
	}
}

func readWithoutPanic(t *testing.T, data []byte) {
	a, err := FromBytes("fuzzed", data)
	if err != nil {
		return
	}
	frames, _ := readAll(a)
	if _, _, err := a.Span(); len(frames) == 0 && err == nil {
		t.Error("a file without frames has a span")
	}
	for _, f := range frames {
		for _, v := range f.Sample.Totals() {
			if v.OK && !triage.Of(v.V).OK {
				t.Errorf("a total is %v", v.V)
			}
		}
	}
}

func FuzzFile(f *testing.F) {
	_, data := recorded(f, Info{Name: "PROD"}, quietFrames(4)...)
	f.Add(data)
	f.Fuzz(readWithoutPanic)
}

// FuzzBlock and FuzzFrame get past the checksums, which stop nearly all that FuzzFile tries.
func FuzzBlock(f *testing.F) {
	_, empty := recorded(f, Info{})
	_, data := recorded(f, Info{}, quiet(0))
	h, _ := parseHead(data[len(empty):])
	f.Add(data[len(empty)+headSize:], uint16(h.plain))
	f.Fuzz(func(t *testing.T, payload []byte, plain uint16) {
		block := make([]byte, headSize)
		head{flags: fresh, size: len(payload), plain: int(plain), last: epoch, sum: checksum(payload)}.put(block)
		readWithoutPanic(t, slices.Concat(empty, block, payload))
	})
}

func FuzzFrame(f *testing.F) {
	for _, frame := range []triage.Frame{quiet(0), filled(func(string) string { return "x" })} {
		var b bytes.Buffer
		check(f, appendFrame(&b, frame))
		f.Add(b.Bytes()[4:])
	}
	f.Fuzz(func(t *testing.T, body []byte) { readWithoutPanic(t, withFrame(t, body)) })
}
