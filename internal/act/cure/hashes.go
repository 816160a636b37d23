package cure

import "regexp"

var hexHash = regexp.MustCompile(`[0-9a-f]{32,}`)

// Hashes returns the digests in a key, from MD5's length up. Two keys that hold the same one were named after the same thing.
func Hashes(key string) []string { return hexHash.FindAllString(key, -1) }
