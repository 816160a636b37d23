package keyname

// EndsInTable reports whether the last word of a pattern, "id" aside, names the table.
// user:* may be the cache of users, while user:otp:* is something else that a user has.
func EndsInTable(pattern, table string) bool {
	pattern, _ = Unwrap(pattern)
	all := words(pattern)
	for len(all) > 0 && all[len(all)-1] == "id" {
		all = all[:len(all)-1]
	}
	return len(all) > 0 && NamesTable(all[len(all)-1], table)
}
