package drill

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/keyname"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

const (
	placeholder = "{id}"
	// learningTime lets the monitor sample a few thousand keys and find their families. It counts toward --calm.
	learningTime = 4 * time.Second
)

var errNoFamily = errors.New("name the family of keys to expire, with one {id}: --key 'product:{id}'")

// subject is what a drill is aimed at: a page, and the keys behind it.
type subject struct {
	family  config.Cache // Key is empty if no family is known; URL is always set
	key, id string       // if --key named one key
}

// findSubject reconciles --url, --key and the [[cache]] entries.
func findSubject(cfg *config.Config, o Options) (subject, error) {
	s := subjectOfKey(cfg, o.Key)
	if o.Key == "" {
		same := slices.IndexFunc(cfg.Caches, func(c config.Cache) bool { return c.URL != "" && c.URL == o.URL })
		switch {
		case same >= 0:
			s.family = cfg.Caches[same]
		case len(cfg.Caches) == 1 && (o.URL == "" || cfg.Caches[0].URL == ""):
			s.family = cfg.Caches[0]
		}
	}
	s.family.URL = cmp.Or(o.URL, s.family.URL)
	return s, s.check(o.Kind)
}

func (s subject) check(kind triage.Kind) error {
	page, err := url.Parse(s.family.URLFor("1"))
	open := strings.Contains(s.family.URL, placeholder)
	switch {
	case s.family.URL == "":
		return errors.New("name the page to load: --url 'http://host/product/{id}'")
	case err != nil || page.Scheme != "http" && page.Scheme != "https" || page.Host == "":
		return errors.New("--url must be an http or https address, such as 'http://host/product/{id}'")
	case hostVaries(s.family, page):
		return errors.New("--url may hold {id} only in its path or query")
	case kind == triage.Breakdown && s.key == "":
		return errors.New("name the one hot key to delete: --key product:10086")
	case kind != triage.Breakdown && !open:
		return errors.New("--url needs {id} where the id goes, such as 'http://host/product/{id}'")
	case kind == triage.Avalanche && s.family.Key == "" && s.key == "":
		return errNoFamily
	}
	return nil
}

// hostVaries is true if an id, which may come from a key's name, could choose where requests go.
func hostVaries(family config.Cache, page *url.URL) bool {
	other, err := url.Parse(family.URLFor("2"))
	return err != nil || other.Host != page.Host
}

func subjectOfKey(cfg *config.Config, key string) subject {
	if family, ok := cfg.CacheNamed(key); ok {
		return subject{family: family}
	}
	if pattern := strings.ReplaceAll(key, "*", placeholder); strings.Contains(pattern, placeholder) {
		if strings.Count(pattern, placeholder) > 1 || pattern == placeholder {
			return subject{}
		}
		return subject{family: config.Cache{Key: pattern}}
	}
	if family, id, ok := cfg.CacheOf(key); ok {
		return subject{family: family, key: key, id: id}
	}
	return subject{key: key}
}

// learnFamily finds the family and the id of a key that no [[cache]] entry describes, by what varies among the keys in Redis.
// Where too few are like it, the name alone decides.
func (d *Drill) learnFamily(ctx context.Context) error {
	s := &d.subject
	if s.key == "" || s.family.Key != "" {
		return nil
	}
	var families keyname.Set
	for end := time.Now().Add(min(learningTime, d.opts.Calm+time.Second)); time.Now().Before(end); {
		if sample := d.env.Latest().Sample; sample.Patterns() != nil {
			families = sample.Patterns()
		}
		if pattern, _ := families.Of(s.key); families.Knows(pattern) {
			break
		}
		if err := pause(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
	return s.placeIn(families, d.opts.Kind)
}

func (s *subject) placeIn(families keyname.Set, kind triage.Kind) error {
	if pattern, ok := families.WithID(s.key, placeholder); ok {
		prefix, suffix, _ := strings.Cut(pattern, placeholder)
		s.family.Key, s.id = pattern, strings.TrimSuffix(strings.TrimPrefix(s.key, prefix), suffix)
	}
	switch {
	case s.id != "":
	case kind == triage.Avalanche:
		return errNoFamily
	case kind == triage.Breakdown && strings.Contains(s.family.URL, placeholder):
		return errors.New("--key holds no id to put in --url; write the page's address in full, without {id}")
	}
	return nil
}

// shownURL leaves out the login and the query's fixed values, which may be secrets.
// Under redaction it leaves out the whole query, and shows only the plain words of the path.
func (s subject) shownURL(redact bool) string {
	scheme, rest, _ := strings.Cut(s.family.URL, "://")
	rest, _, _ = strings.Cut(rest, "#")
	rest, query, _ := strings.Cut(rest, "?")
	authority, _, _ := strings.Cut(rest, "/")
	site, path := scheme+"://"+authority[strings.LastIndex(authority, "@")+1:], rest[len(authority):]
	if redact {
		return site + keyname.RedactPattern(strings.ReplaceAll(path, placeholder, "*"))
	}
	shown := site + path
	if query == "" {
		return shown
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		switch name, _, named := strings.Cut(pair, "="); {
		case strings.Contains(pair, placeholder):
		case named:
			pairs[i] = name + "=***"
		default:
			pairs[i] = "***"
		}
	}
	return shown + "?" + strings.Join(pairs, "&")
}
