package cli

import (
	"cmp"
	"os"
	"strings"

	"github.com/cachetriage/cachetriage/internal/config"
	"github.com/cachetriage/cachetriage/internal/text"
)

// loadPrinter chooses the language, by the settings or else by the environment.
func loadPrinter(cfg *config.Config) (text.Printer, error) {
	printer := text.Printer{Lang: text.English, Redact: cfg.Redact, ASCII: cfg.Theme == "ascii"}
	if strings.HasPrefix(cmp.Or(cfg.Lang, os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")), string(text.Chinese)) {
		printer.Lang = text.Chinese
	}
	return printer, nil
}
