package keyname

import "strings"

// FilterKey is where a family's bloom filter is kept, unless the config says otherwise. prefix is what stands before the id.
func FilterKey(prefix string) string {
	return "bloom:" + strings.NewReplacer("{", "", "}", "").Replace(strings.TrimRight(prefix, ":"))
}
