package cure

import (
	"regexp"
	"strings"
	"sync"

	"github.com/cachetriage/cachetriage/internal/act/recipes"
)

// The weights of signs. One that few other frameworks leave is proof, and so are two hints.
const (
	frameworkHint  = 1
	frameworkProof = 2
)

// frameworkSign is what a framework leaves in a key, or in a statement's text or shape.
type frameworkSign struct {
	target  recipes.Target
	weight  int
	matches func(string) bool
}

func signsMatching(pattern string) func(string) bool {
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

var keySigns = []frameworkSign{
	{recipes.Spring, frameworkProof, unlessKeyv(signsMatching(`^[a-z][\w.:-]*\w::[^:]`))}, // cacheName::key
	{recipes.Spring, frameworkHint, unlessKeyv(signsMatching(`^[A-Z][\w.:-]*\w::[^:]`))},  // also a class of PHP's or Ruby's
	{recipes.DjangoPages, frameworkProof + frameworkHint, signsMatching(`:views\.decorators\.cache\.cache_(page|header)\.`)},
	{recipes.Django, frameworkProof, signsMatching(`^:\d+:|:django\.contrib\.|:template\.cache\.`)}, // KEY_PREFIX:VERSION:key
	{recipes.Django, frameworkHint, signsMatching(`^[^:]+:\d:[^:]`)},
	{recipes.Laravel, frameworkProof, signsMatching(`^[\w-]+[_-]database[_-][\w-]+[_-]cache[_:-]|^laravel[_-](cache|database[_-])|illuminate:cache:`)},
	{recipes.Laravel, frameworkHint, signsMatching(`^[\w-]+(_database_|-database-)`)},                                       // Laravel 11 adds no prefix for the cache
	{recipes.Laravel, frameworkHint, signsMatching(`(^|:)[0-9a-f]{40}:|:(standard|forever)_ref$|tag:[^:]+:(key|entries)$`)}, // of tags
	{recipes.WordPress, frameworkProof, signsMatching(`:options:(all|not)options$|wp\w*:(posts|post_meta|post-queries|terms|term_meta|users|user_meta|options|(site-)?transient):`)},
	{recipes.Rails, frameworkProof, signsMatching(`(^|:)views/.*:[0-9a-f]{32}/|/\d+-\d{14,}|/query-[0-9a-f]{32}`)}, // templates and cache_key_with_version
	{recipes.Rails, frameworkHint, signsMatching(`^([\w-]+:)?[a-z_]+/\d+(/|$)`)},
	{recipes.TypeORM, frameworkProof, signsMatching(` -- PARAMETERS: \[`)},
	{recipes.GoZero, frameworkProof, signsMatching(`^cache:\w+:\w+:id:|^cache#\w+#id#`)}, // as goctl writes them: cache:schema:table:column:
	{recipes.GoZero, frameworkHint, signsMatching(`^cache:\w+:id:`)},
}

// Most of these tell the ORM, and not what caches its rows.
var sqlSigns = []frameworkSign{
	{recipes.Spring, frameworkHint, signsMatching(`^SELECT \w+(\d_0\.\w+,|0_\.\w+ AS \w+_)`)}, // Hibernate's aliases
	{recipes.Django, frameworkHint, signsMatching(`^SELECT \w+\.\w+, \w+\.\w+(, \w+\.\w+)*(, \.\.\.)? FROM \w+ WHERE \(?\w+\.`)},
	{recipes.Django, frameworkHint, signsMatching(` LIMIT 21$`)}, // of get()
	{recipes.Laravel, frameworkHint, signsMatching("^select \\* from `\\w+` where `")},
	{recipes.WordPress, frameworkProof, signsMatching(`FROM wp\w*_(posts|postmeta|options|terms|termmeta|usermeta)\b`)},
	{recipes.Rails, frameworkHint, signsMatching(`^SELECT \w+\.\* FROM \w+ WHERE \w+\.`)},
	{recipes.Rails, frameworkHint, signsMatching(`/\*.*\bcontroller[:=]`)}, // query log tags
	{recipes.TypeORM, frameworkHint, signsMatching(`^SELECT [A-Z]\w*\.id AS [A-Z]\w*_id,`)},
	{recipes.GoZero, frameworkHint, signsMatching("^select `\\w+`(,`\\w+`)+ from `\\w+` where `\\w+` = \\S+ limit 1$")},
}
