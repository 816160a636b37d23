package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cachetriage/cachetriage/internal/config"
	"github.com/cachetriage/cachetriage/internal/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui"
)

// loadDisplay chooses the language and the theme, by the settings or else by the environment.
func loadDisplay(cfg *config.Config) (text.Printer, themes.Theme, error) {
	theme, err := themes.Choose(cfg.Theme, func(name string) string {
		// Whoever asks for Chinese can show it, whatever locale a bastion hands out.
		if name == "LC_ALL" && cfg.Lang == string(text.Chinese) {
			return "C.UTF-8"
		}
		return os.Getenv(name)
	})
	if err != nil {
		return text.Printer{}, theme, fmt.Errorf("--theme: %w", err)
	}
	printer := text.Printer{Lang: text.English, Redact: cfg.Redact, ASCII: theme.ASCII}
	if strings.HasPrefix(cmp.Or(cfg.Lang, os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")), string(text.Chinese)) {
		printer.Lang = text.Chinese
	}
	return printer, theme, nil
}

// loadPrinter is loadDisplay for a command without a screen.
func loadPrinter(cfg *config.Config) (text.Printer, error) {
	printer, _, err := loadDisplay(cfg)
	return printer, err
}

// needTerminal refuses before anything has been asked, opened or started.
func needTerminal(cmd *cobra.Command) error {
	in, _ := cmd.InOrStdin().(*os.File)
	out, _ := cmd.OutOrStdout().(*os.File)
	if in == nil || out == nil || !term.IsTerminal(int(in.Fd())) || !term.IsTerminal(int(out.Fd())) {
		return ui.ErrNoTerminal
	}
	return nil
}
