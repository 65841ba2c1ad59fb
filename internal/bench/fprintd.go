package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"keyprint/internal/pipeline"
	"keyprint/internal/sandbox"
	"keyprint/internal/testenv/polkit"
)

const fprintdPath = "/usr/libexec/fprintd"

// fprintd times the real fprintd and pam_fprintd on the sandbox's bus.
func (p prints) fprintd(m *machine) error {
	if _, err := os.Stat(fprintdPath); os.IsNotExist(err) {
		return skip("the packages fprintd and libpam-fprintd")(m.ctx)
	}
	stop, err := startFprintd(m)
	if err != nil {
		return err
	}
	defer stop()
	ctx, enrolled := context.WithCancel(m.ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.present(ctx, m)
	}()
	err = m.Command("fprintd-enroll", m.user).Run()
	enrolled()
	if <-done; err != nil {
		return fmt.Errorf("fprintd-enroll: %w", err)
	}
	rest := func(tries int) func(int) error {
		return func(int) error {
			time.Sleep(readerRest)
			return os.WriteFile(m.In("pam.d", m.service), fmt.Appendf(nil, "auth required pam_fprintd.so max-tries=%d\n", tries), 0o600)
		}
	}
	return errors.Join(p.rows(m, rest(pipeline.MaxDecisions)), m.touchRows("no match, max-tries=1", p.impostor[:1], false, rest(1)))
}

func startFprintd(m *machine) (stop func(), err error) {
	err = errors.Join(
		os.WriteFile(m.In("bus.d", "peer.conf"), []byte(polkit.Policy), 0o600),
		os.Setenv("DBUS_SYSTEM_BUS_ADDRESS", m.Bus()), // for pam_fprintd, in this process
		m.bus.BusObject().Call("org.freedesktop.DBus.ReloadConfig", 0).Err,
	)
	if err == nil {
		_, err = polkit.Start(m.bus)
	}
	if err != nil {
		return nil, err
	}
	cmd := m.Command(fprintdPath, "--no-timeout")
	cmd.Env = append(append(cmd.Env, "STATE_DIRECTORY="+m.In("fprintd")), sandbox.Reader(m.Sandbox.Sandbox).Env()...)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	for range 500 {
		if _, err = m.pid("net.reactivated.Fprint"); err == nil {
			return stop, nil
		}
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	return nil, err
}

// present puts a finger on the reader whenever fprintd's enrolment asks for one.
func (p prints) present(ctx context.Context, m *machine) {
	f := m.finger(p.enrol)
	defer f.lift()
	device := m.bus.Object("net.reactivated.Fprint", "/net/reactivated/Fprint/Device/0")
	for {
		needed, pause := false, time.Millisecond
		if device.StoreProperty("net.reactivated.Fprint.Device.finger-needed", &needed) == nil && needed {
			f.touch()
			pause = readerRest
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
