package config

import (
	"cmp"
	"os"
	"os/user"
)

// Operator is the person who runs this process: under sudo, the one who typed it.
func Operator() string {
	name := os.Getenv("USER")
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	return cmp.Or(os.Getenv("SUDO_USER"), name)
}
