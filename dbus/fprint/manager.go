package fprint

import (
	"bytes"
	"fmt"
	"os"
	"slices"

	"github.com/godbus/dbus/v5"

	"keyprint/dbus/peer"
	"keyprint/sensors"
)

// standInPath is a device with no reader behind it. gnome-shell starts
// gdm-fingerprint, the one stack that runs beside the password's, only if
// GetDefaultDevice gives it a device, of which it reads just the scan type.
const standInPath = devicesPath + "/None"

var standIn = sensors.Info{Name: "No fingerprint reader"}

func devicePath(n int) dbus.ObjectPath { return dbus.ObjectPath(fmt.Sprint(devicesPath, "/", n)) }

// manager is the Manager interface. Each of its exported methods is on the bus.
type manager struct{ s *service }

func (m manager) GetDevices() ([]dbus.ObjectPath, *dbus.Error) {
	paths, err := m.s.plugged()
	return paths, busError(err)
}

func (m manager) GetDefaultDevice(from dbus.Sender) (dbus.ObjectPath, *dbus.Error) {
	paths, err := m.s.plugged()
	switch {
	case len(paths) > 0:
		return paths[0], nil
	case m.s.isShell(from):
		return standInPath, nil
	case err == nil:
		err = errNoDevice
	}
	return "", busError(err)
}

// isShell goes by a name that any program may take, and that gets it only the stand-in.
// KDE's settings would offer to enrol on that.
func (s *service) isShell(from dbus.Sender) bool {
	_, pid, err := peer.Peer{Conn: s.conn, Name: from}.Identify(s.life)
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)) // it may have left
	return err == nil && bytes.Contains(name, []byte("gnome-shell"))
}

// plugged returns the readers that are there now.
func (s *service) plugged() ([]dbus.ObjectPath, error) {
	present, err := s.daemon.FingerReaders(s.life)
	s.mu.Lock()
	defer s.mu.Unlock()
	paths := []dbus.ObjectPath{}
	for _, info := range present {
		n := slices.IndexFunc(s.readers, func(old sensors.Info) bool { return old.ID == info.ID })
		if n < 0 {
			n, s.readers = len(s.readers), append(s.readers, info)
		}
		paths = append(paths, devicePath(n))
	}
	return paths, err
}

// reader returns what is, or was, at a path. A client may remember one from before the daemon started.
func (s *service) reader(path dbus.ObjectPath) (info sensors.Info, err error) {
	if path == standInPath {
		return standIn, nil
	}
	known := func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		for n, reader := range s.readers {
			if devicePath(n) == path {
				info = reader
				return true
			}
		}
		return false
	}
	if !known() {
		if _, err = s.plugged(); err == nil && !known() {
			err = errNoDevice
		}
	}
	return info, err
}

// vanished reports whether a reader is known to have been unplugged.
func (s *service) vanished(path dbus.ObjectPath) bool {
	paths, err := s.plugged()
	return err == nil && !slices.Contains(paths, path)
}
