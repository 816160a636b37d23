package keyname

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestGuess(t *testing.T) {
	for _, c := range []struct{ key, family, id string }{
		{"product:10086", "product:*", "10086"},
		{"product::10086", "product::*", "10086"},
		{"product:-1", "product:*", "-1"},
		{"product:7:lock", "product:*:lock", "7"},
		{"lock:product:7", "lock:product:*", "7"},
		{"v2:shop1:item:SKU-00042", "v2:shop1:item:*", "SKU-00042"},
		{"tenant:5:product:7", "tenant:*:product:*", "7"},
		{"user:alice", "user:*", "alice"},
		{"user:alice@example.com:cart", "user:*:cart", "alice@example.com"},
		{"session:3f2b8c1e-9d4a-4c6b-8e2f-0a1b2c3d4e5f", "session:*", "3f2b8c1e-9d4a-4c6b-8e2f-0a1b2c3d4e5f"},
		{"oauth2:token:AbCdEfGhIjKlMnOpQr:meta", "oauth2:token:*:meta", "AbCdEfGhIjKlMnOpQr"},
		{"rl:192.0.2.7:1700000000", "rl:*:*", "1700000000"},
		{"{product:7}:info", "{product:*}:info", "7"},
		{"cart:{42}", "cart:{*}", "42"},
		{"product_10086", "product_*", "10086"},
		{"product10086", "product*", "10086"},
		{"item/7/price", "item/*/price", "7"},
		{"token_3f2b8c1e-9d4a-4c6b-abcd-0a1b2c3d4e5f", "token_*", "3f2b8c1e-9d4a-4c6b-abcd-0a1b2c3d4e5f"},
		{"9e107d9d372bb6826bd81d3542a419d6", "*", "9e107d9d372bb6826bd81d3542a419d6"},
		{"商品:7", "商品:*", "7"},
		{"homepage", "homepage", ""},
		{"", "", ""},
		{"\xac\xed\x00\x05t\x00\x06user:7", "\xac\xed\x00\x05t??user:*", "7"},
		{"\xac\xed\x00\x05t\x00\x0auser:10086", "\xac\xed\x00\x05t??user:*", "10086"},
		{"user::\xac\xed\x00\x05sr:\x00\x07", "user::\xac\xed\x00\x05*", "sr:\x00\x07"},
	} {
		if family, id := Guess(c.key); family != c.family || id != c.id {
			t.Errorf("Guess(%q) = %q, %q; want %q, %q", c.key, family, id, c.family, c.id)
		}
	}
}

func TestWithIDCorrectsJavasLength(t *testing.T) {
	got, ok := WithID("\xac\xed\x00\x05t\x00\x06user:7", "10086")
	if want := "\xac\xed\x00\x05t\x00\x0auser:10086"; !ok || got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, ok := WithID("homepage", "7"); ok {
		t.Errorf("a key without an id gave %q", got)
	}
}

func TestAKeyIsRebuiltFromItsOwnID(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.SampledFrom([]string{":", "::", "_", "{", "}", "*", "\\", "user", "v2", "7", "a9", "商", "\xff", "\x1b"}), 0, 12)
		key := strings.Join(parts.Draw(t, "parts"), "")
		if _, id := Guess(key); id != "" {
			if got, ok := WithID(key, id); !ok || got != key {
				t.Fatalf("WithID(%q, %q) = %q", key, id, got)
			}
		}
	})
}

func FuzzGuess(f *testing.F) {
	f.Add("product:7:lock")
	f.Add("\xac\xed\x00\x05t\x00\x06user:7")
	f.Fuzz(func(t *testing.T, key string) {
		if family, id := Guess(key); !strings.Contains(key, id) || id != "" && !strings.Contains(family, "*") {
			t.Fatalf("Guess(%q) = %q, %q", key, family, id)
		}
	})
}
