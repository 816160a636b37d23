package keyname

import (
	"regexp"
	"strconv"
)

// versionPart is a whole part of a name: v12, or a Unix time in seconds or milliseconds. PHP's microtime() puts the fraction first.
var versionPart = regexp.MustCompile(`(?:^|[^0-9A-Za-z])([vV](\d{1,9})|(0\.\d{6,8})[ -]?(1[4-9]\d{8})|(1[4-9]\d{8}(?:\d{3}|\.\d{1,8})?))(?:$|[^0-9A-Za-z])`)

// Version finds a version in a key's name, of which the greater is the newer. The stem is a pattern that all versions of its family share.
// A name alone does not prove that the older ones are out of use.
func Version(key string) (stem string, version float64, ok bool) {
	at := versionPart.FindStringSubmatchIndex(key)
	if at == nil {
		return "", 0, false
	}
	for group := 2; 2*group < len(at); group++ {
		if from, to := at[2*group], at[2*group+1]; from >= 0 {
			n, _ := strconv.ParseFloat(key[from:to], 64) // the pattern lets through only numbers
			version += n
		}
	}
	stem, _ = Guess(key[:at[2]] + "0" + key[at[3]:])
	return stem, version, true
}
