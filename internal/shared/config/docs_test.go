package config

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualHasEverySettingAndNoOther(t *testing.T) {
	page, err := os.ReadFile("../../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	doc := string(page)
	_, table, _ := strings.Cut(doc, "| Flag | Meaning |")
	table, _, _ = strings.Cut(table, "\n\n")
	listed := map[string]bool{}
	for _, m := range regexp.MustCompile("(?m)(?:^\\| |`, )`--([a-z0-9-]+)").FindAllStringSubmatch(table, -1) {
		listed[m[1]] = true
	}
	for _, s := range append(new(Config).settings(), configSetting, stackSetting) {
		switch {
		case s.group != "" && !listed[s.name]:
			t.Errorf("the table lacks --%s", s.name)
		case strings.HasSuffix(s.name, "-password") && s.group == "" && !(strings.Contains(doc, s.variable()) && strings.Contains(doc, s.key())):
			t.Errorf("the page lacks %s or %s", s.variable(), s.key())
		}
		delete(listed, s.name)
	}
	for name := range listed {
		t.Errorf("the table has --%s, which does not exist", name)
	}
	for _, s := range new(Cache).settings() {
		if key := strings.TrimPrefix(s.name, "cache."); !strings.Contains(doc, "\n| `"+key+"` |") {
			t.Errorf("the table of [[cache]] lacks %s", key)
		}
	}

	_, example, _ := strings.Cut(doc, "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	c := mustLoad(t, "--config", write(t, isolate(t), "c.toml", example))
	if targets, err := c.Targets(noPrompt); err != nil || len(targets.MySQL) != 2 || len(c.Caches) != 1 {
		t.Errorf("the example gives %+v (%v)", c, err)
	}
}
