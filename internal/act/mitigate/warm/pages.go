package warm

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/page"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/watch/accesslog"
)

const (
	// maxPages and maxList are the limits of one sitemap.
	maxPages = 50_000
	maxList  = 50 << 20
	// maxSitemaps of an index are read.
	maxSitemaps = 50
	// logTail is how much of the end of an access log is read.
	logTail = 16 << 20
)

// pageList is the pages that a list names, in order, each once.
type pageList struct {
	entries []entry
	seen    map[entry]bool
	fromLog bool
	leftOut int // of a log's pages
}

type entry struct {
	origin string // "" for a bare path
	target string // the path and the query
}

// origins are the list's first two of different hosts.
func (l *pageList) origins() (found []string) {
	for _, e := range l.entries {
		if e.origin != "" && len(found) < 2 && (found == nil || hostOf(found[0]) != hostOf(e.origin)) {
			found = append(found, e.origin)
		}
	}
	return found
}

func (l *pageList) hasBarePaths() bool {
	return slices.ContainsFunc(l.entries, func(e entry) bool { return e.origin == "" })
}

// on returns the list's pages as URLs of the site. A list may know the site by another name, which is
// then that of most of its pages. Pages of any third host are counted, and left out.
func (l *pageList) on(site string) (urls []string, foreign int) {
	own := hostOf(site)
	hosts, counts, commonest := make([]string, len(l.entries)), map[string]int{}, own
	for i, e := range l.entries {
		hosts[i] = cmp.Or(hostOf(e.origin), own)
		counts[hosts[i]]++
	}
	for _, host := range hosts {
		if counts[host] > counts[commonest] {
			commonest = host
		}
	}
	for i, e := range l.entries {
		if hosts[i] == own || hosts[i] == commonest {
			urls = append(urls, site+e.target)
		}
	}
	return cure.Distinct(urls), len(l.entries) - len(urls)
}

// errOnePage is for the URL of a page, given where a list was asked for.
var errOnePage = errors.New("a page, and not a list of pages")

func isPage(text string) bool {
	const head = 512
	return json.Valid([]byte(text)) || strings.Contains(strings.ToLower(text[:min(len(text), head)]), "<html")
}

// readPages reads a list of URLs, a sitemap or an access log, from a file or a URL.
func readPages(ctx context.Context, client page.Client, source string) (*pageList, error) {
	defer client.Transport.CloseIdleConnections()
	l := &pageList{seen: map[entry]bool{}}
	text, cut, err := load(ctx, client, source)
	if err != nil {
		return nil, err
	}
	switch name := shown(source); {
	case isLog(text):
		l.addMostAsked(text[max(0, len(text)-logTail):])
	case cut:
		return nil, triage.Refuse("cure.no.pages-size", name, triage.Bytes(maxList))
	case isWeb(source) && isPage(text):
		return nil, errOnePage
	case strings.HasPrefix(strings.TrimSpace(text), "<"):
		err = l.addSitemap(ctx, client, source, text, true)
	default:
		err = l.addLines(source, text)
	}
	switch name := shown(source); {
	case err != nil:
		return nil, err
	case len(l.entries) == 0 && l.leftOut > 0:
		return nil, triage.Refuse("cure.no.public-pages", name, triage.Count(leastVisitors))
	case len(l.entries) == 0:
		return nil, triage.Refuse("cure.no.pages-none", name)
	case len(l.entries) > maxPages:
		return nil, triage.Refuse("cure.no.pages-count", name, triage.Count(maxPages))
	}
	return l, nil
}

// load returns the text of a file or a URL, and whether it is only a part. Of a large file that part is the end.
func load(ctx context.Context, client page.Client, source string) (text string, cut bool, err error) {
	var data []byte
	if _, bad := url.Parse(source); bad != nil && isWeb(source) {
		return "", false, triage.Refuse("cure.bad.url") // The parser's error may quote a password.
	}
	if isWeb(source) {
		data, err = client.Read(ctx, source, maxList+1)
	} else {
		data, cut, err = endOfFile(source)
	}
	// Neither a name nor a header says for sure whether it is still packed.
	if err == nil && bytes.HasPrefix(data, []byte("\x1f\x8b")) && !cut {
		var unpacked io.Reader
		unpacked, err = gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(unpacked, maxList+1))
		}
	}
	cut = cut || len(data) > maxList
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if elsewhere, ok := errors.AsType[page.ElsewhereError](err); ok {
		return "", false, triage.Refuse("cure.no.pages-elsewhere", shown(source), triage.Name(elsewhere.Host))
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err // The name may be a mistyped URL, with its password.
	}
	if err != nil {
		return "", false, triage.Refuse("cure.no.pages-unread", shown(source), triage.ErrorText(err))
	}
	return string(data), cut, nil
}

func endOfFile(name string) (data []byte, cut bool, err error) {
	f, err := accesslog.OpenPlain(name)
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, false, err
	}
	var from int64
	cut = size > maxList
	if cut {
		from = size - logTail
	}
	data, err = io.ReadAll(io.NewSectionReader(f, from, size-from))
	return data, cut, err
}

// isLog looks at several lines, since a log may begin with a broken request or in the middle of a line.
func isLog(text string) bool {
	const tried = 20
	lines := strings.SplitN(text, "\n", tried+1)
	return slices.ContainsFunc(lines[:min(len(lines), tried)], func(line string) bool {
		_, ok := accesslog.Parse(line)
		return ok
	})
}

// add takes a URL, or a path on the site.
func (l *pageList) add(address string) bool {
	address, _, _ = strings.Cut(strings.TrimSpace(address), "#")
	site := originOf(address)
	target := address[len(site):]
	if site != "" && !strings.HasPrefix(target, "/") {
		target = "/" + target
	}
	if _, err := url.ParseRequestURI(target); err != nil || !strings.HasPrefix(target, "/") || strings.Contains(target, " ") {
		return false
	}
	if e := (entry{strings.Clone(site), strings.Clone(target)}); !l.seen[e] && len(l.entries) <= maxPages {
		l.seen[e], l.entries = true, append(l.entries, e)
	}
	return true
}

func (l *pageList) addLines(source, text string) error {
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		// A spreadsheet may put a cell in quotes.
		line = strings.Trim(strings.TrimSpace(line), `"`)
		if line != "" && line[0] != '#' && !l.add(line) {
			return triage.Refuse("cure.bad.pages-line", triage.Count(i+1), shown(source))
		}
	}
	return nil
}

// addSitemap reads the sitemaps of an index from where the index is: the same folder, or the same site.
func (l *pageList) addSitemap(ctx context.Context, client page.Client, source, text string, top bool) error {
	var sitemap struct {
		Pages    []string `xml:"url>loc"`
		Sitemaps []string `xml:"sitemap>loc"`
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil } // Its URLs are ASCII.
	if err := decoder.Decode(&sitemap); err != nil {
		return triage.Refuse("cure.bad.sitemap", shown(source), triage.ErrorText(err))
	}
	for _, address := range sitemap.Pages {
		l.add(address)
	}
	if len(sitemap.Sitemaps) > maxSitemaps || len(sitemap.Sitemaps) > 0 && !top {
		return triage.Refuse("cure.no.sitemaps", shown(source), triage.Count(maxSitemaps))
	}
	for _, address := range sitemap.Sitemaps {
		address = strings.TrimSpace(address)
		file, _, _ := strings.Cut(address, "?")
		part := path.Join(path.Dir(source), path.Base(file))
		if isWeb(source) {
			part = originOf(source) + "/" + strings.TrimPrefix(address[len(originOf(address)):], "/")
		}
		text, _, err := load(ctx, client, part)
		if err == nil {
			err = l.addSitemap(ctx, client, part, text, false)
		}
		if err != nil || len(l.entries) > maxPages {
			return err
		}
	}
	return nil
}
