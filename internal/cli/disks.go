package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/layout"
	"keyprint/internal/luks"
	"keyprint/internal/printable"
	"keyprint/internal/secret"
)

// disks brings LUKS headers and the daemon into step. The daemon seals, and
// this side, which may open devices, stores.
type disks struct{ *dbus.Client }

func withDisks(run func(ctx context.Context, d disks, args []string) error) func(*cobra.Command, []string) error {
	return withDaemon(func(ctx context.Context, c *dbus.Client, args []string) error {
		return asRoot(func() error { return run(ctx, disks{c}, args) })
	})
}

// asRoot also keeps the reseal service and a person from changing a header at once.
func asRoot(f func() error) error {
	path := "/run/keyprint-luks.lock"
	if s := layout.CurrentSandbox(); s != "" {
		path = s.In("luks.lock")
	} else if os.Geteuid() != 0 {
		return errors.New("only root may look after disks: run it with sudo")
	}
	lock, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	return f()
}

func byUUID(uuid string) string { return "/dev/disk/by-uuid/" + uuid }

// list also tells of a token that has gone from its header.
func (d disks) list(ctx context.Context) ([]api.Disk, error) {
	list, err := d.ListDisks(ctx)
	for i := range list {
		disk := &list[i]
		disk.Device = cmp.Or(disk.Device, byUUID(disk.UUID))
		h, err := luks.ReadHeader(disk.Device)
		if err == nil && disk.State != api.DiskRevoked && !slices.ContainsFunc(h.Tokens, func(t luks.Token) bool { return t.Live }) {
			disk.State, disk.Detail = api.DiskRevoked, "its keyslot or token is gone"
		}
	}
	return list, err
}

func (d disks) add(ctx context.Context, device, user string, pin bool) (uuid string, err error) {
	h, err := luks.Volume(device).Header(ctx)
	if err != nil {
		return "", err
	}
	req := api.DiskRequest{User: user, UUID: h.UUID}
	if req.Device, err = filepath.Abs(device); err != nil {
		return "", err
	}
	// Device numbers move between boots.
	if given, err := os.Stat(device); err == nil {
		if stable, err := os.Stat(byUUID(h.UUID)); err == nil && os.SameFile(given, stable) {
			req.Device = byUUID(h.UUID)
		}
	}
	existing, err := askPassphrase(ctx, luks.Volume(device), h)
	if err != nil {
		return "", err
	}
	defer existing.Wipe()
	return h.UUID, d.install(ctx, luks.Volume(device), req, existing, func(needed error) (*secret.Bytes, error) {
		if needed == nil && !pin {
			return nil, nil
		}
		return askPIN(needed)
	})
}

var errNeedsPassphrase = errors.New("needs its passphrase: run keyprint luks reseal on it")

func (d disks) reseal(ctx context.Context, device string, mayAsk bool) (uuid string, err error) {
	volume := luks.Volume(device)
	h, err := volume.Header(ctx)
	if err != nil {
		return "", err
	}
	kept, err := d.DiskPassphrases(ctx, h.UUID)
	if err != nil {
		return "", err
	}
	var existing *secret.Bytes
	for i, passphrase := range slices.Backward(kept) {
		defer passphrase.Wipe()
		if existing != nil || volume.Try(ctx, passphrase) != nil {
			continue
		}
		// If the newest opens, a reseal stopped just short of saying so. The next must not take its place.
		if existing = passphrase; i == len(kept)-1 {
			if err := d.CommitDisk(ctx, h.UUID); err != nil && !errors.Is(err, api.Invalid) {
				return "", err
			}
		}
	}
	if existing == nil && !mayAsk {
		return "", fmt.Errorf("%s %w", device, errNeedsPassphrase)
	}
	if existing == nil {
		if existing, err = askPassphrase(ctx, volume, h); err != nil {
			return "", err
		}
		defer existing.Wipe()
	}
	return h.UUID, d.install(ctx, volume, api.DiskRequest{UUID: h.UUID}, existing, func(needed error) (*secret.Bytes, error) {
		if needed == nil || !mayAsk {
			return nil, needed
		}
		return askPIN(needed)
	})
}

// install calls pin with nil first, and again with the daemon's reason if that wants one.
func (d disks) install(ctx context.Context, volume luks.Volume, req api.DiskRequest, existing *secret.Bytes, pin func(needed error) (*secret.Bytes, error)) error {
	seal := func(needed error) ([]byte, *secret.Bytes, error) {
		p, err := pin(needed)
		if err != nil {
			return nil, nil, err
		}
		defer p.Wipe()
		return d.SealDisk(ctx, req, p)
	}
	token, passphrase, err := seal(nil)
	if errors.Is(err, api.NeedsPIN) {
		token, passphrase, err = seal(err)
	}
	if err != nil {
		return err
	}
	defer passphrase.Wipe()
	if err = volume.Prune(ctx, existing, func(old []byte) bool { return disk.Supersedes(token, old) }); err == nil {
		err = volume.Install(ctx, existing, passphrase, token)
	}
	if err != nil {
		// A first try that left nothing in the header should leave nothing in the TPM.
		if h, e := volume.Header(ctx); e == nil && len(h.Tokens) == 0 {
			err = errors.Join(err, d.ForgetDisk(ctx, req.UUID))
		}
		return err
	}
	return d.CommitDisk(ctx, req.UUID)
}

// tidy reseals what needs it and can be without asking. It takes keyprint off
// a volume that it no longer can open, or that the policy no longer lets it open.
func (d disks) tidy(ctx context.Context) error {
	list, err := d.list(ctx)
	for _, disk := range list {
		if disk.State != api.DiskStale && disk.State != api.DiskRevoked {
			continue
		}
		_, failed := d.reseal(ctx, disk.Device, false)
		// A busy TPM, a full disk or a daemon that died may do better next time.
		hopeless := slices.ContainsFunc([]error{errNeedsPassphrase, api.NeedsPIN, api.Invalid, api.UnknownUser}, func(e error) bool { return errors.Is(failed, e) })
		if errors.Is(failed, api.NotEnrolled) || hopeless && disk.State == api.DiskRevoked {
			if _, failed = removeDisk(ctx, disk.Device, d.ForgetDisk, true); failed == nil {
				note(fmt.Sprintf("keyprint no longer opens %s, since %s: keyprint luks add puts that right", disk.Device, disk.Detail))
			}
		}
		err = errors.Join(err, failed)
	}
	return err
}

// removeDisks takes no devices to mean all. It works without the daemon, as it
// must when the package is purged.
func removeDisks(ctx context.Context, devices []string, keepInitramfs bool) (removed []string, err error) {
	known := map[string]string{} // UUID to device
	for _, uuid := range listedForBoot() {
		known[uuid] = byUUID(uuid)
	}
	forget := func(_ context.Context, uuid string) error {
		note("the daemon is not running, so a backup of the header of " + uuid + " may still work until keyprint is purged")
		return nil
	}
	if c, down := dial(ctx); down == nil {
		defer c.Close()
		forget = c.ForgetDisk
		var list []api.Disk
		list, err = disks{c}.list(ctx)
		for _, disk := range list {
			known[disk.UUID] = disk.Device
		}
	}

	removed = []string{}
	if len(devices) == 0 {
		for uuid, device := range known {
			if _, gone := os.Stat(device); gone == nil {
				devices = append(devices, device)
				continue
			}
			removed = append(removed, uuid)
			err = errors.Join(err, forget(ctx, uuid), listForBoot(ctx, device, uuid, false, keepInitramfs))
		}
	}
	for _, device := range devices {
		uuid, failed := removeDisk(ctx, device, forget, keepInitramfs)
		removed, err = append(removed, uuid), errors.Join(err, failed)
	}
	return removed, err
}

func removeDisk(ctx context.Context, device string, forget func(context.Context, string) error, keepInitramfs bool) (uuid string, err error) {
	volume := luks.Volume(device)
	h, err := volume.Header(ctx)
	if err != nil {
		return "", err
	}
	if err := h.RequireOtherWayIn(); err != nil {
		return "", err
	}
	// A dead TPM must not keep the keyslot there.
	return h.UUID, errors.Join(forget(ctx, h.UUID), volume.Remove(ctx), listForBoot(ctx, device, h.UUID, false, keepInitramfs))
}

// askPassphrase proves that the user has a way in that does not depend on keyprint.
func askPassphrase(ctx context.Context, volume luks.Volume, h *luks.Header) (*secret.Bytes, error) {
	if err := h.RequireOtherWayIn(); err != nil {
		return nil, err
	}
	passphrase, err := readPassword("Passphrase of " + printable.String(string(volume)) + ": ")
	if err == nil {
		err = volume.Try(ctx, passphrase)
	}
	if err != nil {
		passphrase.Wipe()
		return nil, err
	}
	return passphrase, nil
}

func askPIN(why error) (*secret.Bytes, error) {
	typing := term.IsTerminal(int(os.Stdin.Fd()))
	if why != nil && typing {
		note(why.Error())
	}
	pin, err := readPassword(fmt.Sprintf("PIN to ask at boot, of %d or more characters: ", api.MinPIN))
	if err == nil && len(pin.Expose()) == 0 {
		err = cmp.Or(why, errors.New("no PIN was given"))
	}
	if err == nil && typing {
		again, _ := readPassword("The PIN again: ") // a failed read differs too
		if !bytes.Equal(pin.Expose(), again.Expose()) {
			err = errors.New("the PINs differ")
		}
		again.Wipe()
	}
	if err != nil {
		pin.Wipe()
		return nil, err
	}
	return pin, nil
}
