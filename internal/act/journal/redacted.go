package journal

import (
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/cachetriage/cachetriage/internal/shared/keyname"
)

// keyHint stands for a key in a redacted journal. With the key's deadline and the hash
// of its value it is enough to find the key again, and too little to work out its id.
type keyHint struct {
	Prefix string `json:"prefix"` // what redaction shows of the key's start
	Tag    uint8  `json:"tag"`    // of its hash; one key in 256 shares it
}

func hintOf(key string) keyHint {
	prefix, _, _ := strings.Cut(keyname.Redact(key), "*")
	if !strings.HasPrefix(key, prefix) || strings.ToValidUTF8(prefix, "") != prefix {
		prefix = ""
	}
	return keyHint{prefix, tagOf(key)}
}

func tagOf(key string) uint8 { return uint8(xxhash.Sum64String(key) >> 56) }

// Index holds changes by their key's tag.
type Index map[uint8][]Change

// Add takes changes with keys or with hints.
func (x Index) Add(changes []Change) {
	for _, ch := range changes {
		tag := tagOf(string(ch.Key))
		if ch.Hint != nil {
			tag = ch.Hint.Tag
		}
		x[tag] = append(x[tag], ch)
	}
}

// MayHold reports whether any change has the key's tag.
func (x Index) MayHold(key string) bool { return x[tagOf(key)] != nil }

// Candidates returns the changes that may have been to this key, which expires at about that time.
func (x Index) Candidates(key string, deadline int64, slack time.Duration) []Change {
	return slices.DeleteFunc(slices.Clone(x[tagOf(key)]), func(ch Change) bool {
		fits := string(ch.Key) == key || ch.Hint != nil && strings.HasPrefix(key, ch.Hint.Prefix)
		return !fits || max(ch.Deadline-deadline, deadline-ch.Deadline) > slack.Milliseconds()
	})
}

// Covers reports whether one of the changes gave the key its deadline.
func (x Index) Covers(key string, deadline int64) bool {
	return len(x.Candidates(key, deadline, time.Second)) > 0
}
