package framework

import (
	"regexp"
	"strings"
	"sync"

	"github.com/cachetriage/cachetriage/internal/recipes"
)

// A sign that few others leave is proof. A hint is not, but two are.
const (
	hint  = 1
	proof = 2
)

// sign is what a framework leaves in a key, or in a statement's text or shape.
type sign struct {
	target  recipes.Target
	weight  int
	matches func(string) bool
}

func matching(pattern string) func(string) bool {
	// Compiled at first use: most runs never ask.
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) bool { return compiled().MatchString(text) }
}

// unlessKeyv leaves out the keys of Node's Keyv: NAMESPACE::NAMESPACE:key, or keyv::key.
func unlessKeyv(matches func(string) bool) func(string) bool {
	return func(key string) bool {
		namespace, rest, _ := strings.Cut(key, "::")
		return matches(key) && namespace != "keyv" && !strings.HasPrefix(rest, namespace+":")
	}
}

var keySigns = []sign{
	{recipes.Spring, proof, unlessKeyv(matching(`^[a-z][\w.:-]*\w::[^:]`))}, // cacheName::key
	{recipes.Spring, hint, unlessKeyv(matching(`^[A-Z][\w.:-]*\w::[^:]`))},  // also a class of PHP's or Ruby's
	{recipes.DjangoPages, proof + hint, matching(`:views\.decorators\.cache\.cache_(page|header)\.`)},
	{recipes.Django, proof, matching(`^:\d+:|:django\.contrib\.|:template\.cache\.`)}, // KEY_PREFIX:VERSION:key
	{recipes.Django, hint, matching(`^[^:]+:\d:[^:]`)},
	{recipes.Laravel, proof, matching(`^[\w-]+[_-]database[_-][\w-]+[_-]cache[_:-]|^laravel[_-](cache|database[_-])|illuminate:cache:`)},
	{recipes.Laravel, hint, matching(`^[\w-]+(_database_|-database-)`)},                                       // Laravel 11 adds no prefix for the cache
	{recipes.Laravel, hint, matching(`(^|:)[0-9a-f]{40}:|:(standard|forever)_ref$|tag:[^:]+:(key|entries)$`)}, // of tags
	{recipes.WordPress, proof, matching(`:options:(all|not)options$|wp\w*:(posts|post_meta|post-queries|terms|term_meta|users|user_meta|options|(site-)?transient):`)},
	{recipes.Rails, proof, matching(`(^|:)views/.*:[0-9a-f]{32}/|/\d+-\d{14,}|/query-[0-9a-f]{32}`)}, // templates and cache_key_with_version
	{recipes.Rails, hint, matching(`^([\w-]+:)?[a-z_]+/\d+(/|$)`)},
	{recipes.TypeORM, proof, matching(` -- PARAMETERS: \[`)},
	{recipes.GoZero, proof, matching(`^cache:\w+:\w+:id:|^cache#\w+#id#`)}, // as goctl writes them: cache:schema:table:column:
	{recipes.GoZero, hint, matching(`^cache:\w+:id:`)},
}

// Most of these tell the ORM, and not what caches its rows.
var sqlSigns = []sign{
	{recipes.Spring, hint, matching(`^SELECT \w+(\d_0\.\w+,|0_\.\w+ AS \w+_)`)}, // Hibernate's aliases
	{recipes.Django, hint, matching(`^SELECT \w+\.\w+, \w+\.\w+(, \w+\.\w+)*(, \.\.\.)? FROM \w+ WHERE \(?\w+\.`)},
	{recipes.Django, hint, matching(` LIMIT 21$`)}, // of get()
	{recipes.Laravel, hint, matching("^select \\* from `\\w+` where `")},
	{recipes.WordPress, proof, matching(`FROM wp\w*_(posts|postmeta|options|terms|termmeta|usermeta)\b`)},
	{recipes.Rails, hint, matching(`^SELECT \w+\.\* FROM \w+ WHERE \w+\.`)},
	{recipes.Rails, hint, matching(`/\*.*\bcontroller[:=]`)}, // query log tags
	{recipes.TypeORM, hint, matching(`^SELECT [A-Z]\w*\.id AS [A-Z]\w*_id,`)},
	{recipes.GoZero, hint, matching("^select `\\w+`(,`\\w+`)+ from `\\w+` where `\\w+` = \\S+ limit 1$")},
}
