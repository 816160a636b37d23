package keyname

import "slices"

// LockGlob lets through every name of which IsLock holds, and few others: it spells "lock" and "mute" at once, in any case.
const LockGlob = "*[lLmM][oOuU][cCtT][kKeE]*"

// IsLock reports whether a key is named like a lock, as orderLock:7 is and blocklist:7 is not.
func IsLock(key string) bool {
	key, _ = Unwrap(key)
	return slices.ContainsFunc(words(key), func(word string) bool {
		return word == "lock" || word == "locks" || word == "redlock" || word == "mutex"
	})
}
