package config

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/cachetriage/cachetriage/internal/testbed/manual"
)

func TestTheManualIsCurrentOnSettings(t *testing.T) {
	var groups strings.Builder
	for _, group := range []Group{Servers, Login, Watching, Display, Alerts} {
		var flags []*pflag.Flag
		Flags(group).VisitAll(func(flag *pflag.Flag) { flags = append(flags, flag) })
		groups.WriteString("### " + string(group) + "\n\n" + manual.Flags(flags) + "\n")
	}
	manual.Generate(t, "settings", groups.String())

	entry := manual.Table{{"Key", "Value"}}
	for _, s := range new(Cache).settings() {
		entry.Add(manual.Code(strings.TrimPrefix(s.name, "cache.")), s.help)
	}
	manual.Generate(t, "keys of a cache entry", entry.String())
}

func TestTheManualNamesEachPasswordThatHasNoFlag(t *testing.T) {
	page := manual.Reference(t, "configuration.md")
	for _, s := range new(Config).settings() {
		if strings.HasSuffix(s.name, "-password") && s.group == "" && !(strings.Contains(page, s.variable()) && strings.Contains(page, s.key())) {
			t.Errorf("the page lacks %s or %s", s.variable(), s.key())
		}
	}
}

func TestTheManualsConfigFilesLoad(t *testing.T) {
	for label, databases := range map[string]int{"example-config": 2, "service-config": 1} {
		c := mustLoad(t, "--config", write(t, isolate(t), "c.toml", manual.Block(t, label)))
		if targets, err := c.Targets(noPrompt); err != nil || len(targets.MySQL) != databases || len(targets.Redis) != 1 {
			t.Errorf("%s gives %+v (%v)", label, c, err)
		}
	}
}
