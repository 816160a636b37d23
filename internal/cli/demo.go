package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cachetriage/cachetriage/internal/demo"
	"github.com/cachetriage/cachetriage/internal/session"
	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/shared/conn"
	"github.com/cachetriage/cachetriage/internal/shared/triage"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/internal/watch/record"
)

// demoFlags are the shared flags that mean something on the demo's own servers.
var demoFlags = []string{"config", "interval", "lang", "no-history", "read-only", "record", "redact", "sample-commands", "theme"}

func demoCommand() *cobra.Command {
	var names []string
	var list strings.Builder
	for _, name := range demo.Scenarios() {
		names = append(names, string(name))
		fmt.Fprintf(&list, "\n  %-21s%s", name, text.Printer{}.Msg(name.Title()))
	}
	names = append(names, demo.WallArgument)
	fmt.Fprintf(&list, "\n  %-21s%s", demo.WallArgument, "Three stacks on one screen, replayed from the recording")
	return &cobra.Command{
		Use:   "demo [SCENARIO]",
		Short: "Open the dashboard on a sample shop, with faults to try the cures on",
		Long: `demo starts a throwaway Redis and MySQL with a small shop on them, and plays each
fault in turn, or the one named. It never touches your own servers, and removes its own
when it ends. Where they are not installed it replays a recording of itself.

Scenarios:` + list.String(),
		Example:   "  cachetriage demo\n  cachetriage demo breakdown --lang zh",
		ValidArgs: names,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 1 && !slices.Contains(names, args[0]) {
				return errors.New("demo takes one scenario, or none: " + strings.Join(names, ", "))
			}
			return nil
		},
		RunE: runDemo,
	}
}

func demoBackstageCommand() *cobra.Command {
	return &cobra.Command{
		Use:    demo.BackstageCommand,
		Hidden: true,
		Run: func(cmd *cobra.Command, _ []string) {
			demo.Backstage(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}

func runDemo(cmd *cobra.Command, args []string) error {
	cfg, err := demoConfig(cmd)
	if err != nil {
		return err
	}
	printer, theme, err := loadDisplay(cfg)
	if err != nil {
		return err
	}
	if err := needTerminal(cmd); err != nil {
		return err
	}
	if slices.Contains(args, demo.WallArgument) {
		return showDemoWall(cmd, printer, theme)
	}
	if missing := demo.Installed(); missing != nil {
		if slices.Contains(args, string(demo.OrdinaryDay)) { // the recording has only faults
			return missing
		}
		// Said after the screen has closed, where it stays to be read.
		defer fmt.Fprintln(cmd.ErrOrStderr(), printer.T("demo.replayed", triage.ErrorText(missing)))
		return replayDemo(cmd, cfg)
	}

	cue := demo.Cue{Tour: true}
	if len(args) == 1 {
		cue = demo.Cue{Scenario: demo.Scenario(args[0])}
		cfg.SampleCommands = cfg.SampleCommands || cue.Scenario == demo.OrdinaryDay
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(cmd.ErrOrStderr(), printer.T("demo.starting"))
	stage, err := demo.Launch(cmd.Context(), exec.Command(self, demo.BackstageCommand), cue)
	if err != nil {
		if cmd.Context().Err() != nil {
			return nil
		}
		return err
	}
	defer stage.Close()

	targets, err := demoTargets(stage.Addresses)
	if err != nil {
		return err
	}
	defer targets.Close()
	cfg.Probe, cfg.StateDir = stage.Addresses.ProbeURL, stage.Addresses.StateDir
	return showStacks(cmd, stacks{{cfg, targets, printer, theme}}, stage)
}

// replayDemo plays the demo's recording over and over.
func replayDemo(cmd *cobra.Command, cfg *config.Config) error {
	archive, err := record.FromBytes("the demo's recording", demo.Recording)
	if err != nil {
		return err
	}
	first, last, err := archive.Span()
	if err != nil {
		return err
	}
	player := session.NewPlayer(archive, first, last, first)
	player.Loop = true
	return showReplay(cmd, cfg, player, archive.Redacted)
}

// demoConfig takes only the display settings from the user's settings, whose servers and webhook are production's.
func demoConfig(cmd *cobra.Command) (*config.Config, error) {
	var refusal error
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(demoFlags, f.Name) {
			refusal = fmt.Errorf("demo runs on its own servers and takes no --%s; it takes --%s", f.Name, strings.Join(demoFlags, ", --"))
		}
	})
	if refusal != nil {
		return nil, refusal
	}
	user, err := loadConfig(cmd)
	if err != nil {
		return nil, err
	}
	null := demo.NullMarker
	cfg := &config.Config{
		Name: "DEMO", NoHistory: true, Interval: user.Interval, Theme: user.Theme, Lang: user.Lang, Redact: user.Redact,
		ReadOnly:       user.ReadOnly && cmd.Flags().Changed("read-only"),
		SampleCommands: user.SampleCommands,
		Shed:           config.Shed{Key: demo.ShedKey, Value: demo.ShedValue},
		Caches: []config.Cache{{
			Key: demo.KeyPattern, TTL: demo.StageTTL, Query: demo.Query, Encoding: config.EncodingJSON,
			IDs: demo.IDsQuery, Null: &null, Bloom: demo.FilterKey,
		}},
	}
	if cmd.Flags().Changed("record") {
		cfg.Record = user.Record
	}
	return cfg, nil
}

// demoTargets does not use Config.Targets, which would add the user's ~/.my.cnf and REDISCLI_AUTH.
func demoTargets(addresses demo.Addresses) (config.Targets, error) {
	cache, err := conn.ParseRedis(addresses.RedisURL)
	if err != nil {
		return config.Targets{}, err
	}
	db, err := conn.ParseMySQL(addresses.MySQLURL)
	if err != nil {
		return config.Targets{}, err
	}
	return config.Targets{Redis: []*conn.Redis{cache}, MySQL: []*conn.MySQL{db}}, nil
}
