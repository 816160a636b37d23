package text

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

func TestAbridgingKeepsWhatTellsKeysApart(t *testing.T) {
	for long, want := range map[string]string{
		"product:10086": "product:10086",
		"SELECT p.id AS p_id, p.name AS p_name, p.price AS p_price FROM products p WHERE id = ?": "SELECT … FROM products p WHERE id = ?",
		"acme_cache:da39795341fb276b62ea11c517f1f1cd73c42893:product:*":                          "acme_cache:da3979…:product:*",
		"SELECT p.id, p.name FROM products p WHERE ((p.id = ?)) LIMIT 1 -- PARAMETERS: [10564]":  "SELECT … FROM products p WHERE … [10564]",
		"SELECT `p`.`id`, `p`.`name` FROM `products` `p` WHERE `p`.`slug` = ?":                   "SELECT … FROM products p WHERE slug = ?",
	} {
		if got := (Printer{}).Abridge(long, 40); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnAbridgedNameFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, limit := Printer{ASCII: rapid.Bool().Draw(t, "ascii")}, rapid.IntRange(5, 80).Draw(t, "limit")
		if got := p.Abridge(p.Key(rapid.String().Draw(t, "key")), limit); utf8.RuneCountInString(got) > limit || !utf8.ValidString(got) {
			t.Errorf("%q is over %d", got, limit)
		}
	})
}

func TestABriefSentenceIsRedactedAndKeepsTwoFamiliesApart(t *testing.T) {
	side := strings.Repeat("segment:", 8)
	var p Printer
	both := p.Msg(p.Brief(triage.M("table.change", triage.Pattern(side+"old:"+side+"*"), triage.Pattern(side+"new:"+side+"*"))))
	if from, to, _ := strings.Cut(both, " → "); from == to {
		t.Errorf("both read %s", from)
	}
	p.Redact = true
	if got := p.Msg(p.Brief(triage.M("table.value", triage.Key(side+side+"10086")))); strings.Contains(got, "10086") {
		t.Errorf("%s shows the id", got)
	}
}
