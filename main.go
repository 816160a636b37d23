// Cachetriage names the faults of a Redis cache in front of MySQL, and cures them.
package main

import (
	"os"

	"github.com/cachetriage/cachetriage/internal/cli"
)

func main() { os.Exit(cli.Run(cli.TakeArgs(), os.Stdin, os.Stdout, os.Stderr)) }
