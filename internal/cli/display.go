package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cachetriage/cachetriage/internal/shared/config"
	"github.com/cachetriage/cachetriage/internal/show/text"
	"github.com/cachetriage/cachetriage/themes"
	"github.com/cachetriage/cachetriage/ui"
)

// loadDisplay chooses the language and the theme, by the settings or else by the environment.
func loadDisplay(cfg *config.Config) (text.Printer, themes.Theme, error) {
	theme, err := themes.Choose(cfg.Theme, func(name string) string {
		// Whoever asks for Chinese can show it, whatever locale a jump host sets.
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

// needTerminal refuses before anything has been asked, opened or started.
func needTerminal(cmd *cobra.Command) error {
	if !isTerminal(cmd.InOrStdin()) || !isTerminal(cmd.OutOrStdout()) {
		return ui.ErrNoTerminal
	}
	return nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
