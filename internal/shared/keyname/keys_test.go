package keyname

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// maker makes keys from forms such as "post:<slug>".
type maker struct{ *rand.Rand }

func newMaker(seed uint64) maker { return maker{rand.New(rand.NewPCG(seed, 1))} }

var hole = regexp.MustCompile(`<\w+>`)

func (m maker) key(form string) string {
	body, java := strings.CutPrefix(form, "java ")
	if body = hole.ReplaceAllStringFunc(body, m.fill); java {
		return Wrap(body)
	}
	return body
}

func (m maker) fill(hole string) string {
	const hex, lower = "0123456789abcdef", "abcdefghijklmnopqrstuvwxyz"
	switch hole {
	case "<n>":
		return fmt.Sprint(1 + m.IntN(100000))
	case "<page>":
		return fmt.Sprint(1 + m.IntN(4))
	case "<hex>":
		return m.text(hex, 32)
	case "<hex8>":
		return m.text(hex, 7) + "0"
	case "<uuid>":
		return m.text(hex, 8) + "-" + m.text(hex, 4) + "-4" + m.text(hex, 3) + "-" + m.text(hex, 4) + "-" + m.text(hex, 12)
	case "<token>":
		return m.text(lower+"0123456789", 31) + "7"
	case "<base64>":
		return m.text(lower+strings.ToUpper(lower)+"0123456789-_", 22)
	case "<name>":
		return m.text(lower, 4+m.IntN(6))
	case "<hanzi>":
		return string([]rune{rune(0x4e00 + m.IntN(300)), rune(0x4e00 + m.IntN(3000))})
	case "<ip>":
		return fmt.Sprintf("10.%d.%d.%d", m.IntN(2), m.IntN(256), m.IntN(256))
	case "<email>":
		return m.key([]string{"<name>@example.com", "<name>.<name>@example.org", "john.<name><page>@example.com"}[m.IntN(3)])
	case "<slug>":
		parts := make([]string, 1+m.IntN(5))
		for i := range parts {
			parts[i] = m.key([]string{"the", "how", "<page>", "<name>", "<name>", "<name>", "<name>", "<name>", "<name>", "<name>"}[m.IntN(10)])
		}
		return strings.Join(parts, "-")
	case "<bytes>":
		return javaObject + "sr" + m.text("\x00\x01:/ab\xff", 20)
	}
	panic(hole)
}

func (m maker) text(alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[m.IntN(len(alphabet))]
	}
	return string(b)
}

// feed shows the learner n keys of each form, mixed, and ends the poll.
func (m maker) feed(l *Learner, n int, forms ...string) Set {
	for range n {
		for _, form := range forms {
			l.Observe(m.key(form))
		}
	}
	return l.Learn()
}

// applications gives, for each, the forms of its keys and the families that they should get.
var applications = map[string]map[string]string{
	"Django": {
		":1:views.decorators.cache.cache_page..GET.<hex>.<hex>.en-us.UTC": ":1:views.decorators.cache.cache_page..GET.*.*.en-us.UTC",
		":1:views.decorators.cache.cache_header..<hex>.en-us.UTC":         ":1:views.decorators.cache.cache_header..*.en-us.UTC",
		":1:django.contrib.sessions.cache<token>":                         ":1:django.contrib.sessions.cache*",
		":1:product_<n>":    ":1:product_*",
		":1:article_<slug>": ":1:article_*",
	},
	"Rails": {
		"views/items/index:<hex>/items/<n>":       "views/items/index:*/items/*",
		"views/posts/show:9f8e7d6c/posts/<n>-<n>": "views/posts/show:9f8e7d6c/posts/*-*",
		"rack::attack:1767225600:logins/ip:<ip>":  "rack::attack:1767225600:logins/ip:*",
		"_session_id:2::<hex>":                    "_session_id:2::*",
	},
	"hashed prefixes": {
		"<hex>/lockfiles/<hex>":  "*/lockfiles/*",
		"a1b2ctypes_cache.<hex>": "a1b2ctypes_cache.*",
		"<hex>":                  "*",
	},
	"names": {
		"UserCache_<name>|<name>|usercache": "UserCache_*|*|usercache",
		"user:<name>:feed":                  "user:*:feed",
		"user:<name>:cart":                  "user:*:cart",
		"cart:<hanzi>:items":                "cart:*:items",
		"member_<name>_inbox":               "member_*_inbox",
		"account:<email>":                   "account:*",
		"reset:<base64>":                    "reset:*",
		"page:<slug>.html":                  "page:*.html",
	},
	"WordPress": {
		"site:posts:<n>":          "site:posts:*",
		"site:posts:query-<hex>":  "site:posts:query-*",
		"site:posts:last_changed": "site:posts:last_changed",
		"site:post_meta:<n>":      "site:post_meta:*",
		"site:userlogins:<name>":  "site:userlogins:*",
	},
	"TypeORM": {
		"SELECT `Item`.`id` FROM `item` `Item` WHERE `Item`.`id` = ? LIMIT 1 -- PARAMETERS: [<n>]":    "SELECT `Item`.`id` FROM `item` `Item` WHERE `Item`.`id` = \\? LIMIT 1 -- PARAMETERS: \\[*\\]",
		"SELECT `Item`.`id` FROM `item` `Item` WHERE `Item`.`shop` = ? LIMIT 20 -- PARAMETERS: [<n>]": "SELECT `Item`.`id` FROM `item` `Item` WHERE `Item`.`shop` = \\? LIMIT 20 -- PARAMETERS: \\[*\\]",
		"SELECT COUNT(*) FROM `tag` `Tag` WHERE `Tag`.`slug` = ? -- PARAMETERS: [\"<slug>\"]":         "SELECT COUNT(\\*) FROM `tag` `Tag` WHERE `Tag`.`slug` = \\? -- PARAMETERS: \\[\"*\"\\]",
	},
	"MediaWiki": {
		"WANCache:global:revision:app:<n>:<n>":          "WANCache:global:revision:app:*:*",
		"WANCache:global:SqlBlobStore-blob:app:<n>:<n>": "WANCache:global:SqlBlobStore-blob:app:*:*",
		"WANCache:global:restrictions:app:<n>:<n>":      "WANCache:global:restrictions:app:*:*",
		"WANCache:global:actor:app:<n>:<n>":             "WANCache:global:actor:app:*:*",
		"app:pcache:idhash:<n>-0!canonical":             "app:pcache:idhash:*-0!canonical",
	},
	"Spring": {
		"java user:<n>":                          JavaGlob + "user:*",
		"java order:<uuid>":                      JavaGlob + "order:*",
		"user:<n>":                               "user:*",
		"items::<bytes>":                         "items::*",
		"search::SimpleKey [<n>,<page>]":         `search::SimpleKey \[*,*\]`,
		"spring:session:sessions:<uuid>":         "spring:session:sessions:*",
		"spring:session:sessions:expires:<uuid>": "spring:session:sessions:expires:*",
	},
	"Laravel": {
		"laravel_cache:5f1e9a7c03b2d846:product:<n>": "laravel_cache:5f1e9a7c03b2d846:product:*",
		"laravel_cache:0c4d7e21ab98f365:user:<n>":    "laravel_cache:0c4d7e21ab98f365:user:*",
		"laravel_cache:<hex>:timer":                  "laravel_cache:*:timer",
	},
	"Drupal": {
		"drupal.redis.10.2:entity:values:node:<n>":                "drupal.redis.10.2:entity:values:node:*",
		"drupal.redis.10.2:cachetags:node:<n>":                    "drupal.redis.10.2:cachetags:node:*",
		"drupal.redis.10.2:render:entity_view:node:<n>:[theme]=a": `drupal.redis.10.2:render:entity_view:node:*:\[theme\]=a`,
	},
	"go-zero": {
		"cache:shop:user:id:<n>":        "cache:shop:user:id:*",
		"cache:shop:user:email:<email>": "cache:shop:user:email:*",
		"cache:shop:item:sku:SKU-<n>":   "cache:shop:item:sku:*",
	},
	"Magento": {
		"zc:k:69d_BLOCK_<hex>_<n>": "zc:k:69d_BLOCK_*_*",
		"zc:ti:69d_CAT_P_<n>":      "zc:ti:69d_CAT_P_*",
		"zc:k:69d_LAYOUT_<hex8>":   "zc:k:69d_LAYOUT_*",
	},
	"plain": {
		"product:<n>":          "product:*",
		"product:-<n>":         "product:*",
		"product:list":         "product:list",
		"product:<n>:lock":     "product:*:lock",
		"reviews:<n>:<page>":   "reviews:*:*",
		"{cart:<n>}:total":     "{cart:*}:total",
		"item<n>":              "item*",
		"rate:<ip>:1767225600": "rate:*:*",
		"商品:<n>":               "商品:*",
	},
}
