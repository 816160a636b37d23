package text

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestArguments(t *testing.T) {
	p := Printer{Zone: time.UTC}
	for _, c := range []struct {
		arg            triage.Arg
		want, redacted string
	}{
		{triage.Key("product:10086"), "product:10086", "product:*"},
		{triage.Key("a\x1b[2Jb:7"), `a\x1b[2Jb:7`, "*:*"},
		{triage.Key("\xac\xed\x00\x05t\x00\x06user:7"), `\xac\xed\x00\x05t\x00\x06user:7`, `\xac\xed\x00\x05t??user:*`},
		{triage.Key("商品:7"), "商品:7", "商品:*"},
		{triage.Key("user:alice:7"), "user:alice:7", "user:*:*"},
		{triage.Pattern("cart:张三:*"), "cart:张三:*", "cart:*:*"},
		{triage.Key(""), `""`, ""},
		{triage.SQLText("select a\n from t where b = 'secret'"), "select a from t where b = 'secret'", "SELECT a FROM t WHERE b = ?"},
		{triage.ErrorText(errors.New("Duplicate entry 'o'hara'")), "Duplicate entry 'o'hara'", "Duplicate entry ?"},
		{triage.List(triage.ID, []string{"7", "8"}), "7, 8", "?"},
		{triage.Count(1234567), "1,234,567", ""},
		{triage.Count(-123), "-123", ""},
		{triage.About(41237), "41,000", ""},
		{triage.About(2.7), "3", ""},
		{triage.About(0.3), "0.3", ""},
		{triage.Rate(2943.2), "2,940/s", ""},
		{triage.Rate(0.42), "0.4/s", ""},
		{triage.Percent(0.612), "61%", ""},
		{triage.Percent(0.996), "99.6%", ""},
		{triage.Percent(0.0001), "0.01%", ""},
		{triage.Bytes(1.8 * (1 << 20)), "1.8 MB", ""},
		{triage.Duration(300 * time.Microsecond), "0.3 ms", ""},
		{triage.Duration(2100 * time.Millisecond), "2.1 s", ""},
		{triage.Duration(4 * time.Minute), "4 min", ""},
		{triage.Duration(72 * time.Hour), "3 days", ""},
		{triage.Clock(time.Date(2026, 1, 5, 14, 2, 17, 0, time.UTC)), "14:02:17", ""},
	} {
		if got := p.Arg(c.arg); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
		if got := (Printer{Redact: true}).Arg(c.arg); c.redacted != "" && got != c.redacted {
			t.Errorf("redacted, got %s, want %s", got, c.redacted)
		}
	}
}

func TestArgumentsAreNotTemplates(t *testing.T) {
	if got := (Printer{}).T("title.detail", triage.Name("{1}"), triage.Name("x")); got != "{1} (x)" {
		t.Errorf("got %s", got)
	}
}

func TestALaterReleasesMessageStillShows(t *testing.T) {
	if got := (Printer{}).Msg(triage.Msg{ID: "new.\x1bid", Args: []triage.Arg{triage.Count(3)}}); got != `new.\x1bid 3` {
		t.Errorf("got %s", got)
	}
}

func TestEscapeIsSafeAndReversible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		raw := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		p := Printer{ASCII: rapid.Bool().Draw(t, "ascii")}
		got := p.Escape(raw)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsPrint(r) || p.ASCII && r > '~' }) {
			t.Fatalf("Escape(%q) = %q", raw, got)
		}
		if back, err := strconv.Unquote(`"` + strings.ReplaceAll(got, `"`, `\"`) + `"`); err != nil || back != raw {
			t.Fatalf("Escape(%q) = %q, which reads back as %q", raw, got, back)
		}
	})
}
