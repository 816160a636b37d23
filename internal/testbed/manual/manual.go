// Package manual keeps the manual true to the code, from the tests of the packages that hold the facts.
//
// A generated part of a page stands between `<!-- generated: NAME -->` and `<!-- end -->`. A test named
// TestTheManualIsCurrent… hands its text to Generate, which fails if the page differs; `make manual` rewrites the page instead.
// A code block that a test runs has a label after its language, by which Block finds it.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// root is the top of the repository, as seen from the package under test.
func root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	check(t, err)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the test runs outside the repository")
	return ""
}

// pages lists the path of every page.
func pages(t testing.TB) (paths []string) {
	t.Helper()
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "tools/*/README.md"} {
		found, err := filepath.Glob(filepath.Join(root(t), pattern))
		check(t, err)
		paths = append(paths, found...)
	}
	return paths
}

// Reference returns a page of docs/reference.
func Reference(t testing.TB, name string) string {
	t.Helper()
	return read(t, filepath.Join(root(t), "docs", "reference", name))
}

// Block returns the code block that has this label. Its copies on other pages must be the same.
func Block(t testing.TB, label string) string {
	t.Helper()
	pattern := regexp.MustCompile("(?s)```\\w+ " + regexp.QuoteMeta(label) + "\n(.*?)\n```")
	var block string
	for _, path := range pages(t) {
		for _, match := range pattern.FindAllStringSubmatch(read(t, path), -1) {
			if block != "" && match[1] != block {
				t.Errorf("the block %s of %s differs from another copy", label, path)
			}
			block = match[1]
		}
	}
	if block == "" {
		t.Fatalf("the manual has no block %s", label)
	}
	return block
}

// Generate checks that each part of this name holds the text, or under `make manual` writes it there.
func Generate(t testing.TB, name, text string) {
	t.Helper()
	opening, closing := "<!-- generated: "+name+" -->\n", "<!-- end -->"
	found := false
	for _, path := range pages(t) {
		before, rest, hasPart := strings.Cut(read(t, path), opening)
		if !hasPart {
			continue
		}
		found = true
		old, after, closed := strings.Cut(rest, closing)
		switch want := strings.TrimSpace(text) + "\n"; {
		case !closed:
			t.Errorf("%s: %q has no %s", path, name, closing)
		case old == want:
		case os.Getenv("REWRITE_MANUAL") != "":
			check(t, os.WriteFile(path, []byte(before+opening+want+closing+after), 0o644))
		default:
			t.Errorf("%s: %q is out of date; run make manual", path, name)
		}
	}
	if !found {
		t.Errorf("no page has a part named %q", name)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	check(t, err)
	return string(page)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
