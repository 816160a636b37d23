package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced      = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^)\s:]+)\)`) // one with a colon leads to another site
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func prose(t *testing.T, path string) string { return fenced.ReplaceAllString(read(t, path), "") }

// anchors lists a page's headings as GitHub spells them in a link.
func anchors(t *testing.T, path string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, path), -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func links(t *testing.T, path string) (all []string) {
	for _, match := range link.FindAllStringSubmatch(prose(t, path), -1) {
		all = append(all, match[1])
	}
	return all
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, path := range pages(t) {
		for _, to := range links(t, path) {
			file, anchor, _ := strings.Cut(to, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", path, to, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, which has no such heading", path, to)
			}
		}
	}
}

func TestBothReadmesListEveryPageAndGiveTheSameSetUp(t *testing.T) {
	for _, readme := range []string{"README.md", "README.zh-CN.md"} {
		listed := links(t, filepath.Join(root(t), readme))
		for _, path := range pages(t) {
			page, err := filepath.Rel(root(t), path)
			check(t, err)
			if strings.HasPrefix(page, "docs/") && !slices.Contains(listed, page) {
				t.Errorf("%s does not link to %s", readme, page)
			}
		}
	}
	Block(t, "service-config")
	Block(t, "service-set-up")
}
