package keyname

import (
	"net/url"
	"strings"
	"testing"
)

func shared(pattern string) Set { return Set{{Glob: pattern, Stars: "a", Shared: true}} }

func TestOrdinaryFamiliesStayReadableUnderRedaction(t *testing.T) {
	want := map[string]string{
		"views/posts/show:9f8e7d6c/posts/*-*":      "views/posts/show:*/posts/*-*",
		"rack::attack:1767225600:logins/ip:*":      "rack::attack:*:logins/ip:*",
		"a1b2ctypes_cache.*":                       "*_cache.*",
		"laravel_cache:5f1e9a7c03b2d846:product:*": "laravel_cache:*:product:*",
		"laravel_cache:0c4d7e21ab98f365:user:*":    "laravel_cache:*:user:*",
		"api:xKqTzB7nWvLpRmHsYdGc:*":               "api:*:*",
		"search:xavier%40corp.example:*":           "search:*:*",
		"search:xavier.*@corp.example:*":           "search:*:*",
		"seen:10.0.0.1:*":                          "seen:*.*.*.*:*",
	}
	ordinary := strings.Fields(`:1:views.decorators.cache.cache_page.* laravel_database_product:* wp:posts:* userProfile::* v2:product:* 优惠券:详情:*
		wp:postmeta:* wp:term_relationships:* shangpin:xiangqing:* getUserById::* i18n:messages:* oauth2:clients:* shop1:recommendations:* myapp:thumbnails:*
		keyv::keyv:* bull:emails:* sidekiq:* spring:session:* товар:*`)
	for _, forms := range applications {
		for _, family := range forms {
			ordinary = append(ordinary, family)
		}
	}
	for _, family := range ordinary {
		if want[family] == "" {
			want[family] = family
		}
	}
	for family, want := range want {
		if got := shared(family).RedactPattern(family); got != want {
			t.Errorf("%q is shown as %q, want %q", family, got, want)
		}
	}
}

// secrets makes one of each kind.
func (m maker) secrets() map[string]string {
	const digits, lower, upper = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	n := 16 + m.IntN(25)
	email := []string{"xavier", "mary.page", "li_wei"}[m.IntN(3)] + "@corp.example"
	return map[string]string{
		"hex": m.text(digits+"abcdef", n), "base62": m.text(digits+lower+upper, n), "digits": m.text(digits, n),
		"base64": m.text(digits+lower+upper+"+/", n) + "==", "base64url": m.text(digits+lower+upper+"-_", n),
		"lower": m.text(lower, n), "upper": m.text(upper, n), "letters": m.text(lower+upper, n), "UUID": m.key("<uuid>"),
		"e-mail": email, "encoded e-mail": url.QueryEscape(email), "encoded": url.QueryEscape(m.text(lower+" &/", n) + "="),
	}
}

func TestNoSecretPassesForAWord(t *testing.T) {
	t.Parallel()
	// A token with separators in it may have a piece that is a word by chance.
	const piece = 8
	m := newMaker(1)
	for range 300 {
		for kind, secret := range m.secrets() {
			pattern := []string{"api:" + secret + ":*", "key_" + secret + "_*", secret + ":*"}[m.IntN(3)]
			family := shared(pattern).RedactPattern(pattern)
			if again := Plain(family); again != family {
				t.Errorf("%q, redacted again, is %q", family, again)
			}
			shown := strings.Join([]string{
				family, shared(pattern).Redacted()[0].Glob, PlainProse("ERR no such key " + secret),
				RedactURLs("https://shop/a/" + secret + "?key=" + secret + "&" + secret + "#" + secret), PlainURLs("http://shop/" + secret),
			}, " ")
			for i := range len(secret) - piece + 1 {
				if strings.Contains(shown, secret[i:i+piece]) {
					t.Errorf("%s: %q shows in %q", kind, secret, shown)
					break
				}
			}
		}
	}
}

func TestAURLKeepsItsHostAndItsPlainWords(t *testing.T) {
	for address, want := range map[string][2]string{
		"GET http://10.0.0.5:8080/product/10086 failed": {"GET http://10.0.0.5:8080/product/10086 failed", "GET http://10.0.0.5:8080/product/* failed"},
		"https://me:pw@shop/item/{id}?key=open&p={id}":  {"https://***@shop/item/{id}?key=*&p={id}", "https://***@shop/item/{id}?key=*&p={id}"},
		"http://shop/health/xKqTzB7nWvLp?sesame":        {"http://shop/health/*?*", "http://shop/health/*?*"},
	} {
		if got := [2]string{PlainURLs(address), RedactURLs(address)}; got != want {
			t.Errorf("%q gives %q, want %q", address, got, want)
		}
	}
}

func TestAnOrdinaryErrorStaysReadable(t *testing.T) {
	for _, text := range []string{
		"dial tcp 10.0.0.5:6379: connect: connection refused", "read tcp 10.0.0.1:51234->10.0.0.5:6379: i/o timeout",
		"Error 1040 (08004): Too many connections", "WRONGPASS invalid username-password pair or user is disabled.",
		"tls: failed to verify certificate: x509: certificate signed by unknown authority", "context deadline exceeded",
		"LOADING Redis is loading the dataset in memory", "dial tcp: lookup cache1: no such host", "unexpected EOF",
	} {
		if got := PlainProse(text); got != text {
			t.Errorf("%q is shown as %q", text, got)
		}
	}
}
