package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cachetriage/cachetriage/internal/shared/config"
)

// helpWidth is where the help of a flag wraps.
const helpWidth = 100

// printUsage lists the shared flags by group, and only for the commands that use most of them.
func printUsage(cmd *cobra.Command) error {
	var out strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&out, "%s:\n%s\n\n", title, strings.TrimRight(body, "\n"))
		}
	}
	section("Usage", "  "+cmd.UseLine())
	section("Examples", cmd.Example)
	var list strings.Builder
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			fmt.Fprintf(&list, "  %-12s%s\n", sub.Name(), sub.Short)
		}
	}
	section("Commands", list.String())
	section("Flags", cmd.LocalNonPersistentFlags().FlagUsagesWrapped(helpWidth))
	if cmd.HasParent() && cmd.Name() != "watch" {
		out.WriteString("It also takes --redis, --mysql, --config and the other flags of cachetriage --help.\n")
	} else {
		for _, group := range sharedGroups {
			section(string(group), config.Flags(group).FlagUsagesWrapped(helpWidth))
		}
		out.WriteString(`Each flag is also a variable (CACHETRIAGE_REDIS_CA) and a key of the config file (redis_ca).
Passwords may be in CACHETRIAGE_REDIS_PASSWORD, CACHETRIAGE_MYSQL_PASSWORD or ~/.my.cnf.
Exit 0: fine. 1: a check failed, or --fail-on was met. 2: could not run, or could not judge.
`)
	}
	_, err := io.WriteString(cmd.OutOrStderr(), out.String())
	return err
}

// dashed lets a flag be spelt as its key in the config file is.
func dashed(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
}

// flagName is the start of an argument that can be a flag's name, and so no piece of a password.
var flagName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,30}`)

// explainFlag quotes no value: -pSECRET is a habit from the mysql client.
func explainFlag(cmd *cobra.Command, err error) error {
	help := "see " + cmd.CommandPath() + " --help"
	if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Errorf("--%s needs a value; %s", e.GetFlag().Name, help)
	}
	if e, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s needs a value of type %s; %s", e.GetFlag().Name, e.GetFlag().Value.Type(), help)
	}
	e, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return errors.New("a flag is written --name or --name=value; " + help)
	}
	if short := e.GetSpecifiedShortnames(); short != "" {
		if name := flagName.FindString(short); cmd.Flags().Lookup(name) != nil {
			return fmt.Errorf("unknown flag -%s; write --%[1]s, with two dashes", name)
		}
		return fmt.Errorf("unknown flag -%.1s; servers are given as URLs, with --redis and --mysql; %s", short, help)
	}
	name := flagName.FindString(e.GetSpecifiedName())
	return fmt.Errorf("unknown flag --%s; %s", name, flagHint(cmd, name, help))
}

func flagHint(cmd *cobra.Command, name, fallback string) string {
	if strings.HasSuffix(name, "password") {
		return "a password in a flag would show in ps: use --ask-password, --redis-password-file or --mysql-password-file"
	}
	var owners, names []string
	for _, sub := range cmd.Root().Commands() {
		if !sub.Hidden && sub.LocalNonPersistentFlags().Lookup(name) != nil {
			owners = append(owners, sub.Name())
		}
	}
	if len(owners) > 0 {
		return "it belongs to cachetriage " + strings.Join(owners, ", ")
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	if near := config.NearestSpelling(name, names); near != "" {
		return "did you mean --" + near + "?"
	}
	return fallback
}

// noArguments quotes a stray argument only if it looks like a command: it may be
// a URL, or the rest of a password with a space in it.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	switch near := config.NearestSpelling(args[0], names); {
	case near != "":
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], near)
	case args[0] == "version":
		return errors.New(`unknown command "version"; write --version`)
	case strings.ContainsAny(args[0], ":@"):
		return errors.New("an address needs its flag before it: --redis URL or --mysql URL")
	case len(names) > 0:
		return fmt.Errorf("unknown command; the commands are %s, and a value with a space needs quotes", strings.Join(names, ", "))
	}
	return fmt.Errorf("%s takes only flags, and a value with a space needs quotes; see %s --help", cmd.Name(), cmd.CommandPath())
}
