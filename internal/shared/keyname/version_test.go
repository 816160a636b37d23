package keyname

import "testing"

func TestVersionsOfOneFamilyShareAStemAndAreOrdered(t *testing.T) {
	for _, pair := range [][2]string{
		{"menu:v9:17", "menu:v10:204"},
		{"V1.product.7", "V2.product.8"},
		{"page:1700000000:7", "page:1700000100:8"},
		{"page:7:1700000000123", "page:8:1700000000124"},
		{"wp:posts:wp_query:0cc175b9c0f1b6a831c399e269772661:0.91000000 1700000000", "wp:posts:wp_query:92eb5ffee6ae2fec3ad71c777531578f:0.12000000 1700000001"},
	} {
		oldStem, older, oldOK := Version(pair[0])
		newStem, newer, newOK := Version(pair[1])
		if !oldOK || !newOK || oldStem != newStem || older >= newer {
			t.Errorf("%q is %q at %v, and %q is %q at %v", pair[0], oldStem, older, pair[1], newStem, newer)
		}
	}
	for _, key := range []string{"product:7", "tenant:2:product:7", "dev2:x", "ipv6:1", "phone:15012345678", "a:v2x"} {
		if _, version, ok := Version(key); ok {
			t.Errorf("%q has the version %v", key, version)
		}
	}
}
