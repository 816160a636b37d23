package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
)

var errNoServer = errors.New("no server given; add --redis HOST:6379 --mysql mysql://USER@HOST:3306/DB, or --env-file .env, or try: cachetriage demo")

// loadConfig gathers the settings of a command that may need no server.
func loadConfig(cmd *cobra.Command) (*config.Config, error) { return config.Load(cmd.Flags()) }

// settings is what a command that watches servers starts from.
type settings struct {
	cfg     *config.Config
	targets config.Targets
	printer text.Printer
	theme   themes.Theme
}

// loadServers gathers the settings and the servers of one stack, at least one, asking for passwords
// if told to. It connects to nothing. The caller closes the targets.
func loadServers(cmd *cobra.Command) (settings, error) {
	cfg, err := loadConfig(cmd)
	if err != nil {
		return settings{}, err
	}
	if err := cfg.NeedOneStack(); err != nil {
		return settings{}, err
	}
	return withServers(cmd, cfg)
}

func withServers(cmd *cobra.Command, cfg *config.Config) (s settings, err error) {
	s.cfg = cfg
	if !s.cfg.HasServer() {
		return s, errNoServer
	}
	s.targets, err = s.cfg.Targets(func(login string) (string, error) { return askPassword(cmd.Context(), login) })
	for _, warning := range s.targets.Warnings {
		warn(cmd.ErrOrStderr(), warning)
	}
	if err != nil {
		return s, err
	}
	s.printer, s.theme, err = loadDisplay(s.cfg)
	if err != nil {
		s.targets.Close()
	}
	return s, err
}

// askPassword uses the terminal itself, so that it works with the output piped.
func askPassword(ctx context.Context, login string) (string, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", errors.New("--ask-password needs a terminal; use --redis-password-file and --mysql-password-file")
	}
	defer tty.Close()
	fd := int(tty.Fd())
	before, err := term.GetState(fd)
	if err != nil {
		return "", fmt.Errorf("--ask-password: %w", err)
	}
	_, _ = fmt.Fprintf(tty, "Password for %s (Enter for none): ", oneLine(login))
	defer fmt.Fprintln(tty)

	var password []byte
	done := make(chan error, 1)
	go func() {
		var err error
		password, err = term.ReadPassword(fd)
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("--ask-password: %w", err)
		}
		return string(password), nil
	case <-ctx.Done():
		_ = term.Restore(fd, before) // or Ctrl-C would leave the echo off
		return "", ctx.Err()
	}
}
