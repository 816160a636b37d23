package cli

import (
	"os"
	"regexp"
	"strings"
	"unsafe"
)

// The first group of each is the secret in a flag's value.
var (
	addressSecrets = []*regexp.Regexp{regexp.MustCompile(`(?s)^(?:[\w+]+://)?[^:]*:(.*)@`), regexp.MustCompile(`(?s)\?(.*)`)}
	flagSecrets    = map[string][]*regexp.Regexp{
		"--redis": addressSecrets, "--mysql": addressSecrets, "--probe": addressSecrets, "--url": addressSecrets, "--pages": addressSecrets,
		"--webhook": {regexp.MustCompile(`(?s)://(.*)`)},
		"--header":  {regexp.MustCompile(`(?s):(.*)`)},
	}
)

// TakeArgs returns the program's arguments, and blots out their passwords and tokens where ps reads them, as the mysql client does.
// Only main may call it: it writes to the memory in which the system passed them.
func TakeArgs() []string {
	var args []string
	previous := ""
	for _, arg := range os.Args[1:] {
		whole := strings.Clone(arg)
		flag, value := previous, arg
		if strings.HasPrefix(arg, "--") {
			flag, value, _ = strings.Cut(arg, "=")
		}
		blotOut(value, flagSecrets[flag])
		args, previous = append(args, whole), whole
	}
	return args
}

func blotOut(value string, secrets []*regexp.Regexp) {
	memory, whole := unsafe.Slice(unsafe.StringData(value), len(value)), strings.Clone(value)
	for _, secret := range secrets {
		if at := secret.FindStringSubmatchIndex(whole); at != nil {
			copy(memory[at[2]:at[3]], strings.Repeat("x", len(value)))
		}
	}
}
