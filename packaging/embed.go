// Package packaging holds the files that an installation puts on a system. The
// sandbox uses some of them too, so that it runs under the rules that ship.
package packaging

import _ "embed" // for the files below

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
