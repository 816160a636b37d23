package recipes

import (
	"embed"
	"io/fs"
	"regexp"
	"strings"
	"unicode"
)

//go:embed chores
var chores embed.FS

// choreClient never falls back on a Redis that was not named.
const choreClient = `# For bash. Set REDIS_URL to a primary, as in redis://host:6379/0, and REDISCLI_AUTH to its password.
r() { redis-cli -u "${REDIS_URL:?}" "$@"; }`

func choreFile(topic string) string { return "chores/" + topic + ".txt" }

// HasChore reports whether the topic has commands, and not a Fix.
func HasChore(topic string) bool {
	_, err := fs.Stat(chores, choreFile(topic))
	return err == nil
}

// Chore returns the shell commands for a topic of advice. As printed they change nothing on a server.
// It reports false if they need a family that is missing, or that a terminal would not pass on as it is.
func Chore(topic string, family string) (string, bool) {
	data, err := chores.ReadFile(choreFile(topic))
	source := string(data)
	named := strings.Contains(source, "@FAMILY@") || strings.Contains(source, "@WORD@")
	if err != nil || named && !typable(family) {
		return "", false
	}
	return strings.NewReplacer("@CLI@", choreClient, "@FAMILY@", shellWord(family), "@WORD@", shellWord(ownWord(family))).Replace(source), true
}

func typable(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar })
}

var nameWord = regexp.MustCompile(`\pL[\pL\pN_-]+`)

// ownWord is the part of a family's name that its code most likely holds: the last, since a framework adds to the front.
func ownWord(family string) string {
	words := nameWord.FindAllString(family, -1)
	if len(words) == 0 {
		return family
	}
	return words[len(words)-1]
}

// shellWord quotes text for a command that will be pasted into a shell.
func shellWord(text string) string { return "'" + strings.ReplaceAll(text, `'`, `'"'"'`) + "'" }
