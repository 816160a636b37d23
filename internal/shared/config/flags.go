package config

import (
	"slices"

	"github.com/spf13/pflag"
)

// typed holds a flag's values unread until Load: the flag package would quote a
// bad one, password and all.
type typed struct {
	form   form
	values []string
}

func (t *typed) Set(value string) error {
	if t.form != list {
		t.values = nil
	}
	t.values = append(t.values, value)
	return nil
}

func (t *typed) String() string { return "" }

func (t *typed) Type() string {
	switch t.form {
	case toggle:
		return "bool"
	case list:
		return "stringArray" // which shell completion offers again
	default:
		return "string"
	}
}

// Flags returns the flags of a group, for Load to read once they are parsed.
func Flags(group Group) *pflag.FlagSet {
	flags := pflag.NewFlagSet(string(group), pflag.ContinueOnError)
	flags.SortFlags = false
	table := append(new(Config).settings(), configSetting, stackSetting)
	for _, s := range slices.DeleteFunc(table, func(s setting) bool { return s.group != group }) {
		flag := flags.VarPF(&typed{form: s.form}, s.name, "", s.help)
		if s.form == toggle {
			flag.NoOptDefVal = "true"
		}
	}
	return flags
}

// flagValues skips a command's own flag of the same name, such as the --json of audit.
func flagValues(flags *pflag.FlagSet, name string) []string {
	if flag := flags.Lookup(name); flag != nil {
		if t, ok := flag.Value.(*typed); ok {
			return t.values
		}
	}
	return nil
}
