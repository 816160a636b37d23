package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cachetriage/cachetriage/internal/show/text"
)

const maxTemplate = 64 << 10

// template is JSON whose strings may hold placeholders.
type template []byte

var placeholder = regexp.MustCompile(`\{\{([^{}"]*)\}\}`)

var placeholders = map[string]func(*post) string{
	"text":     func(p *post) string { return p.Text },
	"title":    func(p *post) string { return p.Title },
	"summary":  func(p *post) string { return p.Summary },
	"event":    func(p *post) string { return string(p.Event) },
	"id":       func(p *post) string { return p.ID },
	"kind":     func(p *post) string { return p.Kind },
	"severity": func(p *post) string { return string(p.Severity) },
	"state":    func(p *post) string { return string(p.State) },
	"name":     func(p *post) string { return p.Name },
	"time":     func(p *post) string { return p.Time },
	"since":    func(p *post) string { return p.Since },
	"times":    func(p *post) string { return strconv.Itoa(p.Times) },
}

func loadTemplate(path string) (template, error) {
	var body []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		body, err = io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxTemplate+1))
	}
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("%w; give a file that holds the JSON to post, or leave it out for a built-in body", onPath.Err)
	}
	var t template
	if err == nil {
		t, err = parseTemplate(body)
	}
	if err != nil {
		return nil, fmt.Errorf("--webhook-template %s: %w", path, err)
	}
	return t, nil
}

func parseTemplate(body []byte) (template, error) {
	line := func(offset int) int { return 1 + bytes.Count(body[:min(offset, len(body))], []byte("\n")) }
	if len(body) > maxTemplate {
		return nil, fmt.Errorf("it is over %d KB; give a file that holds only the JSON to post", maxTemplate>>10)
	}
	if i := bytes.IndexRune(body, utf8.RuneError); i >= 0 {
		return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", line(i))
	}
	// Checked as it stands, so a placeholder can only be inside a string, where any text is safe.
	if err := json.Unmarshal(body, new(json.RawMessage)); err != nil {
		offset := len(body)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = max(0, int(syntax.Offset)-1)
		}
		return nil, fmt.Errorf(`line %d: %w; it must be JSON, with each placeholder inside straight quotes, as in {"text": "{{text}}"}`, line(offset), err)
	}
	found := placeholder.FindAllSubmatchIndex(body, -1)
	known := "{{" + strings.Join(slices.Sorted(maps.Keys(placeholders)), "}}, {{") + "}}"
	for _, at := range found {
		if placeholders[placeholderName(body[at[0]:at[1]])] == nil {
			return nil, fmt.Errorf("line %d: unknown placeholder %.40s; use %s", line(at[0]), body[at[0]:at[1]], known)
		}
	}
	blanked := placeholder.ReplaceAllFunc(body, func(match []byte) []byte { return make([]byte, len(match)) })
	if i := bytes.Index(blanked, []byte("{{")); i >= 0 {
		return nil, fmt.Errorf("line %d: a placeholder is not closed; write it as in {{text}}", line(i))
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("it has no placeholder, so every post would be the same; use %s", known)
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, body)
	return compact.Bytes(), err
}

// placeholderName also takes {{ .Text }}, as those used to Go's templates write it.
func placeholderName(match []byte) string {
	return strings.ToLower(strings.Trim(string(match), "{} ."))
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// render keeps each string that it fills within maxChat, whatever the template puts round the message.
func (t template) render(p *post) []byte {
	return jsonString.ReplaceAllFunc(t, func(quoted []byte) []byte {
		if !placeholder.Match(quoted) {
			return quoted
		}
		filled := placeholder.ReplaceAllFunc(quoted, func(match []byte) []byte {
			value, _ := json.Marshal(placeholders[placeholderName(match)](p)) // a string cannot fail
			return value[1 : len(value)-1]
		})
		var whole string
		if json.Unmarshal(filled, &whole) == nil && len(whole) > maxChat {
			filled, _ = json.Marshal(text.Shorten(whole, maxChat))
		}
		return filled
	})
}
