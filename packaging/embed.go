// Package packaging holds the files that an installation puts on a system. The
// sandbox uses some of them too, so that it runs under the rules that ship.
package packaging

import (
	_ "embed" // for the files below
	"strings"
)

// BusPolicy lets root, and only root, own the daemon's name.
//
//go:embed dbus/org.keyprint.Keyprint1.conf
var BusPolicy string

// FprintPolicy does the same for fprintd's name.
//
//go:embed dbus/org.keyprint.Fprint.conf
var FprintPolicy string

// Config is the configuration file, with the defaults spelt out.
//
//go:embed config.toml
var Config string

//go:embed systemd/keyprintd.service
var unit string

// DaemonEnv returns the variables that the daemon's unit sets.
func DaemonEnv() (env []string) {
	for line := range strings.Lines(unit) {
		if list, ok := strings.CutPrefix(line, "Environment="); ok {
			env = append(env, strings.Fields(list)...)
		}
	}
	return env
}
