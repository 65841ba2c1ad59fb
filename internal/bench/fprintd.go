package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"net"
	"os"
	"sync"
	"time"

	godbus "github.com/godbus/dbus/v5"

	"keyprint/internal/imagefile"
)

const (
	fprintdPath = "/usr/libexec/fprintd"
	// fprintd says "already claimed" if the next call comes sooner.
	fprintdRest = 700 * time.Millisecond
)

// fprintd times the real fprintd and pam_fprintd on the sandbox's bus.
func fprintd(ctx context.Context) error {
	prints, strangers := glob("data/finger-fvc2002-db1b/102/*"), glob("data/finger-fvc2002-db1b/103/*")
	if _, err := os.Stat(fprintdPath); os.IsNotExist(err) || len(prints) == 0 {
		return skip("the packages fprintd and libpam-fprintd, and real fingerprints")(ctx)
	}
	return withMachine(ctx, 0, func(m *machine) error {
		stop, err := startFprintd(m)
		if err != nil {
			return err
		}
		defer stop()
		touch := func(images [][]byte, try func() (bool, error)) (bool, error) {
			ctx, cancel := context.WithCancel(ctx)
			var touching sync.WaitGroup
			defer touching.Wait()
			defer cancel()
			touching.Go(func() { present(ctx, m, images) })
			return try()
		}
		images, err := loadPrints(append(prints, strangers[0]))
		if err != nil {
			return err
		}
		own, stranger := images[:len(prints)], images[len(prints):]
		if _, err := touch(own, func() (bool, error) { return true, m.Command("fprintd-enroll", m.user).Run() }); err != nil {
			return fmt.Errorf("fprintd-enroll: %w", err)
		}
		rest := func(int) error { time.Sleep(fprintdRest); return nil }
		return errors.Join(
			row("PAM, match", few(), true, rest, func() (bool, error) { return touch(own[:1], m.viaPAM) }),
			row("PAM, no match", few(), false, rest, func() (bool, error) { return touch(stranger, m.viaPAM) }),
		)
	})
}

func startFprintd(m *machine) (stop func(), err error) {
	const policy = `<busconfig><policy context="default"><allow own="*"/><allow send_type="method_call"/></policy></busconfig>`
	type result struct {
		Authorized, Challenge bool
		Details               map[string]string
	}
	type subject struct {
		Kind    string
		Details map[string]godbus.Variant
	}
	err = errors.Join(
		os.WriteFile(m.In("bus.d", "peer.conf"), []byte(policy), 0o600),
		os.WriteFile(m.In("pam.d", m.service), []byte("auth required pam_fprintd.so max-tries=1\n"), 0o600),
		os.Setenv("DBUS_SYSTEM_BUS_ADDRESS", m.Bus()), // for pam_fprintd, in this process
		m.bus.BusObject().Call("org.freedesktop.DBus.ReloadConfig", 0).Err,
		m.bus.ExportMethodTable(map[string]any{
			"CheckAuthorization": func(subject, string, map[string]string, uint32, string) (result, *godbus.Error) {
				return result{Authorized: true}, nil
			},
		}, "/org/freedesktop/PolicyKit1/Authority", "org.freedesktop.PolicyKit1.Authority"),
		m.bus.BusObject().Call("org.freedesktop.DBus.RequestName", 0, "org.freedesktop.PolicyKit1", uint32(0)).Err,
	)
	if err != nil {
		return nil, err
	}
	cmd := m.Command(fprintdPath, "--no-timeout")
	cmd.Env = append(cmd.Env, "STATE_DIRECTORY="+m.In("fprintd"), "FP_VIRTUAL_IMAGE="+m.In("reader"), "FP_DRIVERS_WHITELIST=virtual_image")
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

// loadPrints returns files in the virtual reader's format: width, height and pixels.
func loadPrints(files []string) (images [][]byte, err error) {
	for _, file := range files {
		img, err := imagefile.Read(file)
		if err != nil {
			return nil, err
		}
		grey := image.NewGray(img.Bounds())
		draw.Draw(grey, grey.Rect, img, image.Point{}, draw.Src)
		size, _ := binary.Append(nil, binary.NativeEndian, []int32{int32(grey.Rect.Dx()), int32(grey.Rect.Dy())})
		images = append(images, append(size, grey.Pix...))
	}
	return images, nil
}

// present puts a finger on the reader as soon as fprintd asks for one.
func present(ctx context.Context, m *machine, images [][]byte) {
	device := m.bus.Object("net.reactivated.Fprint", "/net/reactivated/Fprint/Device/0")
	for len(images) > 0 && ctx.Err() == nil {
		var needed bool
		if device.StoreProperty("net.reactivated.Fprint.Device.finger-needed", &needed) != nil || !needed {
			time.Sleep(time.Millisecond)
			continue
		}
		if reader, err := net.Dial("unix", m.In("reader")); err == nil {
			_, _ = reader.Write(images[0]) // a lost touch shows as a wrong verdict
			reader.Close()
			images = images[1:]
		}
		select {
		case <-ctx.Done():
		case <-time.After(fprintdRest):
		}
	}
}
