package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	godbus "github.com/godbus/dbus/v5"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/layout"
	"keyprint/internal/pipeline"
	"keyprint/internal/takeover"
	"keyprint/sensors"
)

// stopTimeout is longer than systemd gives keyprintd to stop.
const stopTimeout = 15 * time.Second

func fprintdPlace() takeover.Machine {
	if s := layout.CurrentSandbox(); s != "" {
		return takeover.Sandbox(s)
	}
	return takeover.System
}

// offerFinger is for a user who set up another trait. --yes does not answer it.
func (s *setup) offerFinger(ctx context.Context, c *dbus.Client) error {
	if enrolled, err := s.hasFinger(ctx, c); err != nil || enrolled || !slices.Contains(s.found, sensors.Finger) {
		return err
	}
	if s.yes || !confirm("There is a fingerprint reader. Enrol a finger too?") {
		s.tell("To use the fingerprint reader, run keyprint setup finger.")
		return nil
	}
	if _, err := s.enrolOnce(ctx, c, pipeline.Finger); err != nil {
		s.tell("No finger was enrolled: %v. Run keyprint setup finger to try again.", err)
	}
	return nil
}

func (s *setup) hasFinger(ctx context.Context, c *dbus.Client) (bool, error) {
	list, err := c.List(ctx, s.subject())
	return slices.ContainsFunc(list, func(e api.Enrolment) bool { return e.Trait == pipeline.Finger && e.Problem == "" }), err
}

// offerTakeover asks only where it would gain the user something, and cost them no finger that fprintd knows.
func (s *setup) offerTakeover(ctx context.Context, c *dbus.Client) error {
	place := fprintdPlace()
	enrolled, err := s.hasFinger(ctx, c)
	question := "Let keyprint answer in fprintd's place? Every user's fingers then need enrolling in keyprint."
	switch {
	case err != nil || place.Done():
		return err
	case enrolled:
	case place.HasGDM() && !slices.Contains(s.found, sensors.Finger):
		question = "Let GDM start the camera by itself? For that, keyprint answers in fprintd's place."
	default:
		return nil
	}
	if s.yes || !confirm(question) {
		s.tell("For the desktop's fingerprint settings and for GDM, run keyprint setup --replace-fprintd.")
		return nil
	}
	return s.replaceFprintd(ctx)
}

func (s *setup) replaceFprintd(ctx context.Context) error {
	if err := s.asRoot(ctx, stepReplace); err != nil {
		return err
	}
	s.tell(`keyprint answers in fprintd's place, and "keyprint setup --restore-fprintd" undoes that.`)
	s.tell("The prints that fprintd stored are kept, but not used: enrol each finger again.")
	switch place := fprintdPlace(); {
	case place.InGDM():
		s.tell("GDM starts the sensors beside its password prompt.")
	case place.HasGDM():
		s.tell("%s has no pam_fprintd line of its own to replace. For faces there, add the lines in %s.", takeover.GDMService, installGuide)
	}
	return nil
}

func (s *setup) restoreFprintd(ctx context.Context) error {
	if place := fprintdPlace(); !place.Done() && !place.InGDM() {
		return nil
	}
	return s.asRoot(ctx, stepRestore)
}

// switchFprintd is setup with nothing to do but that.
func (s *setup) switchFprintd(ctx context.Context) error {
	change, text := s.replaceFprintd, func() {}
	if s.restore {
		change, text = s.restoreFprintd, func() { say("keyprint does not answer for fprintd.") }
	}
	if err := change(ctx); err != nil {
		return err
	}
	return s.report(map[string]bool{"replaces_fprintd": !s.restore}, text)
}

// handOver changes the files and stops the daemons that went by the old ones. The next call starts the right one.
func handOver(ctx context.Context, change func() error) error {
	was := fprintdPlace().Done()
	if err := change(); err != nil || was == fprintdPlace().Done() {
		return err
	}
	address := dbus.SystemBus
	if s := layout.CurrentSandbox(); s != "" {
		address = s.Bus()
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	conn, err := godbus.Connect(address, godbus.WithContext(ctx))
	if errors.Is(err, os.ErrNotExist) {
		return nil // with no bus, as in an installer's chroot, neither is running
	}
	if err == nil {
		defer conn.Close()
		err = errors.Join(conn.BusObject().Call("org.freedesktop.DBus.ReloadConfig", 0).Err, stopOwner(conn, dbus.Name), stopOwner(conn, takeover.BusName))
	}
	if err != nil {
		return fmt.Errorf("the change takes effect only after a reboot: %w", err)
	}
	return nil
}

// stopOwner works with any init system, or none. The connection's context bounds it.
func stopOwner(conn *godbus.Conn, name string) error {
	const bus = "org.freedesktop.DBus."
	var owner string
	var pid uint32
	if conn.BusObject().Call(bus+"GetNameOwner", 0, name).Store(&owner) != nil ||
		conn.BusObject().Call(bus+"GetConnectionUnixProcessID", 0, owner).Store(&pid) != nil || pid == 0 {
		return conn.Context().Err() // nothing has the name
	}
	err := syscall.Kill(int(pid), syscall.SIGTERM)
	for running := true; running && err == nil; time.Sleep(10 * time.Millisecond) {
		err = conn.BusObject().Call(bus+"NameHasOwner", 0, owner).Store(&running)
	}
	if err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("cannot stop %s: %w", name, err)
	}
	return nil
}
