// Package takeover puts keyprint in fprintd's place, and takes it out again. It
// writes one activation file of its own and edits GDM's fingerprint stack. It
// never touches a file of fprintd's, or a stack that takes the password.
package takeover

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"keyprint/dbus"
	"keyprint/internal/durable"
	"keyprint/internal/layout"
)

// BusName is fprintd's.
const BusName = "net.reactivated.Fprint"

// mark starts the activation file. packaging/hooks/prerm looks for it too.
const mark = "# Written by keyprint setup.\n"

// A Machine says where the files are.
type Machine struct {
	// Activation is the file to write, and Own is the one that starts keyprintd under its own name.
	Activation, Own string
	PAMDir          string
}

// System is the real machine. The bus reads /usr/local before /usr, where fprintd's file is.
var System = Machine{
	Activation: "/usr/local/share/dbus-1/system-services/" + BusName + ".service",
	Own:        "/usr/share/dbus-1/system-services/" + dbus.Name + ".service",
	PAMDir:     layout.PAMDir,
}

// Sandbox returns a sandbox's files.
func Sandbox(s layout.Sandbox) Machine {
	return Machine{Activation: s.In("services", BusName+".service"), Own: s.In("services", "keyprint.service"), PAMDir: s.PAMDir()}
}

// Done reports whether keyprint is to answer for fprintd.
func (m Machine) Done() bool {
	text, _ := os.ReadFile(m.Activation) // one that cannot be read starts nothing
	return strings.HasPrefix(string(text), mark)
}

// Do may be repeated. It changes nothing if it fails.
func (m Machine) Do() error {
	if _, err := os.Lstat(m.Activation); err == nil && !m.Done() {
		return fmt.Errorf("%s belongs to another program: remove that first", m.Activation)
	}
	own, err := os.ReadFile(m.Own)
	if err != nil {
		return fmt.Errorf("%w: install keyprint again", err)
	}
	if err := mkdirForAll(filepath.Dir(m.Activation)); err != nil {
		return err
	}
	text, was := mark+strings.Replace(string(own), "Name="+dbus.Name, "Name="+BusName, 1), m.Done()
	if err := durable.WriteFile(m.Activation, []byte(text), 0o644); err != nil {
		return err
	}
	if err = m.joinGDM(); err != nil && !was {
		err = errors.Join(err, durable.Remove(m.Activation))
	}
	return err
}

// Undo may be repeated.
func (m Machine) Undo() error {
	if err := m.editGDM(withoutKeyprint); err != nil || !m.Done() {
		return err
	}
	return durable.Remove(m.Activation)
}

// mkdirForAll ignores the umask, since the bus runs as a user of its own.
func mkdirForAll(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return errors.Join(mkdirForAll(filepath.Dir(dir)), os.Mkdir(dir, 0o755), os.Chmod(dir, 0o755))
}
