package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cachetriage/cachetriage/internal/act/cure"
	"github.com/cachetriage/cachetriage/internal/act/mitigate"
	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
)

// fixUsage is what each cure takes as arguments, and the fields that they fill in turn.
var fixUsage = map[triage.Action]struct {
	args, example string
	fields        []string
}{
	triage.Block:  {"ADDRESS [nginx|haproxy|nftables]", "203.0.113.9 nginx\n  cachetriage fix block 203.0.113.9 haproxy --forwarded", []string{"client", "program"}},
	triage.Warm:   {"KEY… | --all PATTERN", "product:10086 --yes\n  cachetriage fix warm --all 'product:{id}' --url 'http://shop/product/{id}' --rate 50\n  cachetriage fix warm --all 'page:*' --pages http://shop/sitemap.xml", []string{cure.OptKeys.Name}},
	triage.Kill:   {"", "--match 'FROM products' --yes", nil},
	triage.Hold:   {"KEY… | --top N", "product:10086 --by 30m --yes", []string{cure.OptKeys.Name}},
	triage.Jitter: {"GLOB", "'product:*' --spread 5m --yes", []string{cure.OptPattern.Name}},
	triage.Null:   {"KEY…", "product:99999 --yes", []string{cure.OptKeys.Name}},
	triage.Bloom:  {"PATTERN", "'product:{id}' --ids 'SELECT id FROM products' --yes", []string{cure.OptPattern.Name}},
	triage.Shed:   {"", "--ttl 5m --yes", nil},
	triage.Trace:  {"", "--yes", nil},
	triage.Code:   {"KIND [go|java|FRAMEWORK]", "lock django\n  cachetriage fix code ratelimit --path /products/", []string{"kind", "in"}},
	triage.Undo:   {"[ENTRY]", "--yes", []string{"entry"}},
}

func fixCommand() *cobra.Command {
	var names []string
	fix := &cobra.Command{
		Use:   "fix ACTION [ARG…]",
		Short: "Print the plan of a cure; --yes applies it",
		Long: `fix prints what a cure would do, and changes nothing. With --yes it applies that plan and says what came of it.
Keys and patterns take the escapes that the dashboard shows: \xNN for a byte, \\ for a backslash.`,
		Example: "  cachetriage fix warm product:10086 --redis cache1:6379 --mysql mysql://ops@db1/shop\n  cachetriage fix jitter --help",
		Args:    cobra.ArbitraryArgs,
		// Without a known cure, its flags are not the mistake to name.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("fix needs one of these cures: %s; see cachetriage fix --help", strings.Join(names, ", "))
		},
	}
	for _, offer := range mitigate.Actions() {
		if offer.Action != triage.Undo {
			fix.AddCommand(cureCommand(offer, "cachetriage fix "))
			names = append(names, string(offer.Action))
		}
	}
	return fix
}

// newCureCommand makes a command of a row of the table of cures, with a flag for each field of its plan.
func cureCommand(offer triage.Offer, prefix string) *cobra.Command {
	var english text.Printer
	usage := fixUsage[offer.Action]
	cmd := &cobra.Command{
		Use:     strings.TrimSpace(string(offer.Action) + " " + usage.args),
		Short:   english.Msg(offer.Help),
		Example: "  " + prefix + string(offer.Action) + " " + usage.example,
		Args:    cobra.ArbitraryArgs,
		RunE:    func(cmd *cobra.Command, args []string) error { return runCure(cmd, offer, args) },
	}
	for _, o := range mitigate.Options(offer.Action) {
		switch {
		case o.Name == firstField(usage.fields):
		case o.Switch:
			cmd.Flags().Bool(o.Name, false, english.Msg(o.Usage()))
		default:
			cmd.Flags().String(o.Name, "", english.Msg(o.Usage()))
		}
	}
	cmd.Flags().Bool("yes", false, "apply the plan")
	cmd.Flags().Lookup("yes").Hidden = offer.Action.Prints() // It has nothing to apply.
	cmd.Flags().Bool("no-proof", false, "apply at once and end, without measuring MySQL's load before and after")
	cmd.Flags().Lookup("no-proof").Hidden = !measurable(offer) // A script may pass it to every cure.
	return cmd
}

// measurable reports whether a cure's effect shows within seconds.
func measurable(offer triage.Offer) bool {
	return offer.Action != triage.Undo && !offer.Action.Prints() && offer.Helps.Now()
}

// usesRoles reports whether the families' roles can change a cure's plan. Warming named keys does not wait for them.
func usesRoles(action triage.Action, args []string) bool {
	return action == triage.Hold || action == triage.Jitter || action == triage.Warm && len(args) == 0
}

func cureRequest(cmd *cobra.Command, action triage.Action, args []string) (triage.Request, error) {
	request, usage := triage.Request{Action: action}, fixUsage[action]
	takesKeys := firstField(usage.fields) == cure.OptKeys.Name
	if len(args) > len(usage.fields) && !takesKeys {
		return request, fmt.Errorf("too many arguments: the usage is %s, and a pattern needs quotes", cmd.UseLine())
	}
	for _, o := range mitigate.Options(action) {
		var value string
		switch at, flag := slices.Index(usage.fields, o.Name), cmd.Flags().Lookup(o.Name); {
		case o.Name == cure.OptKeys.Name && len(args) > 0:
			keys := make([]string, len(args))
			for i, arg := range args {
				keys[i] = text.Unescape(arg)
			}
			request.Fields = append(request.Fields, triage.Field{Name: o.Name, Value: cure.JoinKeys(keys)})
			continue
		case at >= 0 && at < len(args):
			value = args[at]
		case flag == nil || !flag.Changed:
			continue
		case len(args) > 0 && takesKeys && (o.Name == "all" || o.Name == "top"):
			return request, fmt.Errorf("give keys or --%s, not both; a pattern needs quotes", o.Name)
		case o.Switch:
			value = map[string]string{"true": cure.Yes, "false": cure.No}[flag.Value.String()]
		default:
			value = flag.Value.String()
		}
		if o.Bytes {
			value = text.Unescape(value)
		}
		request.Fields = append(request.Fields, triage.Field{Name: o.Name, Value: value})
	}
	return request, nil
}

// cureSettings leaves out the servers for printing code, which needs none.
func cureSettings(cmd *cobra.Command, action triage.Action) (s settings, err error) {
	if !action.Prints() {
		return loadServers(cmd)
	}
	s.cfg, err = loadConfig(cmd)
	if err != nil {
		return s, err
	}
	if err := s.cfg.NeedOneStack(); err != nil { // the code is for one application's families
		return s, err
	}
	s.printer, _, err = loadDisplay(s.cfg)
	return s, err
}

func runCure(cmd *cobra.Command, offer triage.Offer, args []string) error {
	request, err := cureRequest(cmd, offer.Action, args)
	if err != nil {
		return err
	}
	s, err := cureSettings(cmd, offer.Action)
	if err != nil {
		return err
	}
	defer s.targets.Close()
	curer := session.NewCurer(s.cfg, s.targets)
	defer curer.Close()
	if s.cfg.SampleCommands && usesRoles(offer.Action, args) {
		if err := session.HearRoles(cmd.Context(), s.cfg, s.targets, curer.Curer); err != nil {
			return err
		}
	}
	plan, err := curer.Plan(cmd.Context(), request)
	if err != nil {
		return err
	}

	out := cmd.OutOrStdout()
	yes, _ := cmd.Flags().GetBool("yes")
	if plan.Source != "" && plan.Blocked.Empty() {
		// Standard output stays one source file.
		for _, note := range slices.Concat(plan.Steps, plan.Risks) {
			cmd.PrintErrln(s.printer.Msg(note))
		}
		_, err := io.WriteString(out, plan.Source)
		return err
	}
	if plan.Blocked.Empty() || len(plan.Steps) > 0 && plan.Source == "" {
		if _, err := io.WriteString(out, curePlanPage(s.printer, plan)); err != nil {
			return err
		}
	}
	switch {
	case plan.Needless:
		_, err := fmt.Fprintln(out, s.printer.T("cure.sheet.needless", triage.Sub(plan.Blocked)))
		return err
	case !plan.Blocked.Empty() && cmd.Flags().Lookup(plan.Asks) != nil:
		return fmt.Errorf("%s: %s (--%s)", offer.Action, s.printer.Msg(plan.Blocked), plan.Asks)
	case !plan.Blocked.Empty():
		return fmt.Errorf("%s: %s", offer.Action, s.printer.Msg(plan.Blocked))
	case !yes:
		_, err := fmt.Fprintln(out, s.printer.T("cure.sheet.dry"))
		return err
	}
	if skip, _ := cmd.Flags().GetBool("no-proof"); measurable(offer) && !skip && len(s.targets.MySQL) > 0 {
		defer session.Measure(cmd.Context(), s.cfg, s.targets, curer.Curer)()
	}
	defer curer.Join(s.cfg, s.targets)()
	err = cmp.Or(cmd.Context().Err(), curer.Apply(plan.ID))
	if refusal, ok := errors.AsType[triage.Refusal](err); ok {
		return fmt.Errorf("%s: %s", offer.Action, s.printer.Msg(refusal.Why))
	}
	if err != nil {
		return err
	}
	return followCure(cmd.Context(), out, s.printer, curer)
}

func firstField(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return items[0]
}
