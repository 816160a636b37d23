package themes

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func choose(t *testing.T, name, env string) Theme {
	t.Helper()
	theme, err := Choose(name, func(key string) string {
		for pair := range strings.FieldsSeq(env) {
			if value, ok := strings.CutPrefix(pair, key+"="); ok {
				return value
			}
		}
		return ""
	})
	if err != nil {
		t.Fatal(err)
	}
	return theme
}

func TestTheLocaleChoosesTheGlyphs(t *testing.T) {
	for env, ascii := range map[string]bool{
		"":                               true,
		"LANG=C":                         true,
		"LC_ALL=C LANG=en_US.UTF-8":      true,
		"LC_CTYPE=POSIX LANG=C.UTF-8":    true,
		"LC_CTYPE=en_US.UTF-8":           false,
		"LC_CTYPE=UTF-8":                 false,
		"LANG=fr_FR.utf8":                false,
		"LC_ALL= LANG=de_DE.UTF-8@euro":  false,
		"LC_ALL=zh_CN.UTF-8 LC_CTYPE=C ": false,
	} {
		if got := choose(t, "", env).ASCII; got != ascii {
			t.Errorf("%q: ASCII is %v", env, got)
		}
	}
}

func TestTheTerminalChoosesTheColours(t *testing.T) {
	for _, c := range []struct{ name, env, critical string }{
		{"", "TERM=tmux-256color", "0;1;38;5;203"},
		{"", "TERM=xterm COLORTERM=truecolor", "0;1;38;5;203"},
		{"", "TERM=xterm-256color CI=true", "0;1;38;5;203"},
		{"", "TERM=xterm-256color COLORFGBG=0;15", "0;1;38;5;160"},
		{"dark", "TERM=xterm-256color COLORFGBG=0;15", "0;1;38;5;203"},
		{"light", "TERM=xterm-256color", "0;1;38;5;160"},
		{"colorblind", "TERM=xterm-256color", "0;1;38;5;202"},
		{"", "TERM=linux", "0;1;91"},
		{"", "TERM=vt100", "0;1"},
		{"dark", "TERM=xterm-256color NO_COLOR=1", "0;1"},
		{"ascii", "TERM=xterm-256color", "0;1"},
	} {
		theme := choose(t, c.name, c.env)
		if got := theme.Start(Critical); got != "\x1b["+c.critical+"m" {
			t.Errorf("%q under %q: critical is %q", c.name, c.env, got)
		}
		if got := theme.Start(Text); got != "\x1b[0m" {
			t.Errorf("%q under %q: text is %q, not the terminal's own colours", c.name, c.env, got)
		}
	}
}

func TestEveryPaletteIsWhole(t *testing.T) {
	for _, name := range Names() {
		theme := choose(t, name, "TERM=xterm-256color")
		for r := range numRoles {
			if strings.Contains(theme.Start(r)+";", ";5;0m") {
				t.Errorf("%s has no colour for role %d", name, r)
			}
		}
	}
}

func TestEachGlyphIsOneCharacter(t *testing.T) {
	for _, set := range []Glyphs{unicodeGlyphs, asciiGlyphs} {
		for field, v := range reflect.ValueOf(set).Fields() {
			if v.Kind() == reflect.String && utf8.RuneCountInString(v.String()) != 1 {
				t.Errorf("%s is %q", field.Name, v)
			}
		}
	}
}

func TestAnUnknownThemeListsTheRest(t *testing.T) {
	if _, err := Choose("drak", func(string) string { return "" }); err == nil || !strings.Contains(err.Error(), "dark, light") {
		t.Errorf("got %v", err)
	}
}
