package keyname

import "testing"

func TestRedact(t *testing.T) {
	for key, want := range map[string]string{
		"product:10086":               "product:*",
		"user:alice:feed":             "user:*:*",
		"user:alice:7:feed":           "user:*:*:feed",
		"user:mary-page:7":            "user:*:*",
		"user:bob42:7":                "user:*:*",
		"cart:张三:items":               "cart:*:*",
		"alice:feed":                  "*:*",
		"qwhzkrtplmnb":                "*",
		"token:qwhzkrtplmnb:meta":     "token:*:*",
		"v2:productDetails:{7}":       "v2:productDetails:{*}",
		"product_7":                   "product_*",
		"商品:7":                        "商品:*",
		"homepage":                    "homepage",
		Wrap("user:alice:7"):          JavaGlob + "user:*:*",
		"user::" + javaObject + "abc": "user::*",
	} {
		got := Redact(key)
		if got != want {
			t.Errorf("Redact(%q) = %q, want %q", key, got, want)
		}
		if again := RedactPattern(got); again != got {
			t.Errorf("%q, redacted again, is %q", got, again)
		}
	}
}
