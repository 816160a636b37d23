package cli

import "runtime/debug"

// version is set for a release, with
// -ldflags "-X github.com/cachetriage/cachetriage/internal/cli.version=v1.2.3".
var version string

// buildVersion falls back on what the go command stamps: the tag, or the commit.
func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
