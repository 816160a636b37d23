package commandlog

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/testbed/bedtest"
)

func TestMain(m *testing.M) { bedtest.Main(m) }

var actionNames = map[action]string{reads: "read", stores: "store", renews: "renew", deletes: "delete", increments: "increment", pushes: "push", pops: "pop", changes: "change"}

// parse describes what a line does to each key. It fails if the parser ever holds the word "secret".
func parse(t testing.TB, line []byte, pieceSize int) (uses []string, ok bool) {
	p := parser{named: func(*command) {}, keyed: func(c *command) {
		use := actionNames[c.action] + " " + string(c.key)
		if c.expires != 0 && c.expires != never {
			use += " for " + time.Duration(c.expires-c.at).String()
		}
		uses = append(uses, use)
	}}
	for piece := range slices.Chunk(line, pieceSize) {
		p.write(piece)
		for _, held := range [][]byte{p.text, p.key, p.name, p.client} {
			if bytes.Contains(bytes.ToLower(held[:cap(held)]), []byte("secret")) {
				t.Fatalf("%.80s: a value is held", line)
			}
		}
	}
	_, ok = p.end()
	return uses, ok
}

func TestLinesOfARealServer(t *testing.T) {
	t.Parallel()
	server := bedtest.Redis(t)
	c := bedtest.Client(t, server)
	monitor, err := net.Dial("tcp", server.Addr)
	if err != nil {
		t.Fatal(err)
	}
	defer monitor.Close()
	_ = monitor.SetDeadline(time.Now().Add(bedtest.Patience))
	_, _ = fmt.Fprint(monitor, "MONITOR\r\n")
	lines := bufio.NewReader(monitor)
	if _, err := lines.ReadBytes('\n'); err != nil {
		t.Fatal(err)
	}

	large := strings.Repeat("secret\"] \"\\\xff\n", 8000)
	const java, awkward = "\xac\xed\x00\x05t\x00\x06user:7", "a\"] \"\\\x1b[2J\n\r\t\a\b商品"
	for _, test := range []struct {
		command []any
		want    []string
	}{
		{[]any{"get", java}, []string{"read " + java}},
		{[]any{"MGET", awkward, "", "b"}, []string{"read " + awkward, "read ", "read b"}},
		{[]any{"GET", strings.Repeat("k", 100<<10)}, []string{"read " + strings.Repeat("k", keyname.MaxKey)}},
		{[]any{"MSET", "a", large, "b", large}, []string{"store a", "store b"}},
		{[]any{"SET", "a", large, "nx", "px", 1500}, []string{"store a for 1.5s"}},
		{[]any{"SET", "a", "EX"}, []string{"store a"}},
		{[]any{"SETEX", "a", 30, "secret"}, []string{"store a for 30s"}},
		{[]any{"GETEX", "a", "EX", 9}, []string{"read a for 9s"}},
		{[]any{"HSET", "h", "secret", "secret", "f", large}, []string{"store h"}},
		{[]any{"HMGET", "h", "secret", "f"}, []string{"read h"}},
		{[]any{"EXPIRE", "h", 60}, []string{"renew h for 1m0s"}},
		{[]any{"EVAL", "redis.call('GET', KEYS[1]) redis.call('LPUSH', 'q', ARGV[1])", 1, "a", "secret"}, []string{"read a", "push q"}},
		{[]any{"XREAD", "COUNT", 1, "STREAMS", "jobs", 0}, []string{"pop jobs"}},
		{[]any{"UNLINK", "a", "b"}, []string{"delete a", "delete b"}},
		{[]any{"PUBLISH", "secret", "secret"}, nil},
		{[]any{"PTTL", "a"}, nil},
	} {
		c.Do(t.Context(), test.command...)
		c.Echo(t.Context(), "done")
		var got []string
		for done := false; !done; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				t.Fatal(err)
			}
			uses, ok := parse(t, line, len(line))
			if bytewise, _ := parse(t, line, 1); !ok || !slices.Equal(uses, bytewise) {
				t.Errorf("%.80s: read %t, as %.80q whole and %.80q in pieces", line, ok, uses, bytewise)
			}
			got = append(got, uses...)
			done = bytes.HasSuffix(line, []byte("\"done\"\r\n"))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%.40q: got %.80q, want %.80q", test.command, got, test.want)
		}
	}
}

func TestClientsOfEveryKind(t *testing.T) {
	for _, client := range []string{"lua", "unix:/srv/r.sock", "[::ffff:192.0.2.7]:40112"} {
		var got string
		p := parser{named: func(c *command) { got = string(c.client) }, keyed: func(*command) {}}
		p.write([]byte(`+1.000005 [0 ` + client + `] "GET" "a"`))
		if _, ok := p.end(); !ok || got != client {
			t.Errorf("got %q, want %q", got, client)
		}
	}
}

func TestABrokenLineIsCountedAndSkipped(t *testing.T) {
	s := newSite(t)
	for _, line := range []string{"", "+1 ", `+1.5 [0 a:1] "GE`, `+1.5 [0 a:1] "SET" "k" "cut sh`, `+x [0 a:1] "GET" "k"`, `+1.5 [0 a:1] "GET" "\xzz"`} {
		s.reader.Line(slices.Values([][]byte{[]byte(line)}))
	}
	s.send("a:1", "GET", "k")
	s.wait(time.Millisecond)
	if got := s.poll(); got.Skipped != 6 || got.Count != 1 {
		t.Errorf("%+v", got)
	}
}

func FuzzMonitorLine(f *testing.F) {
	f.Add([]byte(`+1.5 [0 [::1]:4] "MGET" "a\x00" "\"" "\x`))
	f.Add([]byte(`+1.5 [0 lua] "SET" "a" "b" "EXAT" "99999999999999"`))
	f.Fuzz(func(t *testing.T, line []byte) {
		var l Log
		feed := l.Open()
		feed.NewReader().Line(slices.Chunk(line, 7))
		for name := range feed.keys.records {
			if len(name.key) > min(len(line), keyname.MaxKey) {
				t.Errorf("a key of %d bytes", len(name.key))
			}
		}
		l.Take(time.Now(), nil, Unheard{})
	})
}
