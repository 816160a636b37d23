// Package earlyterm hides TERM while the program's packages are initialised.
//
// Bubble Tea's init asks the terminal for its background colour. A terminal that
// never answers costs 5 s in every command, and a late answer arrives as typed
// keys. A dumb terminal is not asked. Go initialises packages in the order of
// their import paths once their imports are ready, so this one must import only os.
package earlyterm

import "os"

var term, hadTerm = os.LookupEnv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") }

// Restore puts TERM back. Call it before anything else.
func Restore() {
	if hadTerm {
		_ = os.Setenv("TERM", term)
	} else {
		_ = os.Unsetenv("TERM")
	}
}
