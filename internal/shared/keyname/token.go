package keyname

import (
	"strings"
	"unicode/utf8"
)

// A key is read as segments between separators, and a segment as tokens:
// site:query-7f3a has the segments site and query-7f3a, and the second has three tokens.
type class uint8

const (
	separator class = iota
	joiner          // punctuation inside a segment, such as _ - . or a space
	word
	number
	code // reads as an id by itself: a hash, a UUID, an IP address, SKU-42, binary data
)

func (c class) isID() bool { return c == number || c == code }

var separators = func() (table [256]bool) {
	for _, c := range []byte(":/|#{}()[]<>=&?,;*\\\"`\x00\t\n\r\x1e\x1f") {
		table[c] = true
	}
	return table
}()

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isHex(c byte) bool    { return isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'f' }

// isMinusSign reports whether key[at] begins a negative number, and is no hyphen between two parts.
func isMinusSign(key string, at int) bool {
	if key[at] != '-' || at+1 == len(key) || !isDigit(key[at+1]) {
		return false
	}
	return at == 0 || separators[key[at-1]] || key[at-1] == '_'
}

// tokenAt returns the end and the class of the token that begins at key[at].
func tokenAt(key string, at int) (end int, c class) {
	first := key[at]
	switch {
	case separators[first]:
		return at + 1, separator
	case isMinusSign(key, at):
		return tokenAt(key, at+1)
	case first >= ' ' && first <= '~' && !isLetter(first) && !isDigit(first):
		return at + 1, joiner
	}
	end, digits, binary := runAt(key, at)
	run := key[at:end]
	if binary { // it holds separators by chance, so nothing after it can be told apart
		return len(key), code
	}
	if n := joinedID(key[at:], len(run), digits); n > 0 {
		return at + n, code
	}
	switch {
	case digits == len(run):
		return end, number
	case digits == 0 && isWord(run, true), digits > 0 && isVersion(run):
		return end, word
	}
	return end, code
}

// runAt measures the letters and digits from key[at] on, and says whether they run into bytes that are not text.
func runAt(key string, at int) (end, digits int, binary bool) {
	for end = at; end < len(key); end++ {
		switch c := key[end]; {
		case isDigit(c):
			digits++
		case isLetter(c):
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(key[end:])
			if r == utf8.RuneError {
				return end, digits, true
			}
			end += size - 1
		default:
			return end, digits, !separators[c] && (c < ' ' || c > '~')
		}
	}
	return end, digits, false
}

// joinedID is the length of the UUID, IPv4 address or code such as SKU-42 that s begins with, or 0. Its first run is n long.
func joinedID(s string, n, digits int) int {
	switch {
	case n+1 >= len(s):
	case s[n] == '-' && n == 8 && isUUID(s):
		return 36
	case s[n] == '.' && digits == n && n <= 3:
		if length := len(s) - len(strings.TrimLeft(s, "0123456789.")); strings.Count(s[:length], ".") == 3 && s[length-1] != '.' {
			return length
		}
	case s[n] == '-' && isDigit(s[n+1]) && strings.Trim(s[:n], "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "":
		end, _, _ := runAt(s, n+1)
		return end
	}
	return 0
}

func isUUID(s string) bool {
	const form = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
	if len(s) < len(form) {
		return false
	}
	for i := range len(form) {
		if form[i] == '-' && s[i] != '-' || form[i] == 'x' && !isHex(s[i]) {
			return false
		}
	}
	return true
}

func isVersion(s string) bool {
	return (len(s) == 2 || len(s) == 3) && s[0]|0x20 == 'v' && isDigit(s[1]) && isDigit(s[len(s)-1])
}

// segmentEnd returns where the segment that holds key[at] ends.
func segmentEnd(key string, at int) int {
	for at < len(key) && !separators[key[at]] {
		at, _ = tokenAt(key, at)
	}
	return at
}
