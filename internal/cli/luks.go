package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/luks"
	"keyprint/internal/printable"
)

func (a *app) luks() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "luks",
		Short: "Open an encrypted disk at boot (root only)",
		Long:  "keyprint adds a keyslot of its own to a LUKS2 volume. Your passphrase always works.",
		Args:  needs(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			return errors.New("usage: keyprint luks add|list|test|reseal|remove")
		},
	}
	var pin, all, keepInitramfs bool
	add := &cobra.Command{
		Use:   "add DEVICE",
		Short: "Let a user's enrolments open a volume",
		Long:  "Asks for the volume's passphrase, and for a new PIN if the evidence or the boot chain needs one.",
		Args:  needs(cobra.ExactArgs(1)),
		RunE: withDisks(func(ctx context.Context, d disks, args []string) error {
			uuid, err := d.add(ctx, args[0], a.subject(), pin)
			if err == nil {
				err = listForBoot(ctx, args[0], uuid, true, keepInitramfs)
			}
			if err != nil {
				return err
			}
			return a.reportDisks(ctx, d, uuid)
		}),
	}
	add.Flags().BoolVar(&pin, "pin", false, "ask for a PIN at boot, even if none is needed")
	remove := &cobra.Command{
		Use:   "remove DEVICE|--all",
		Short: "Revoke keyprint's way into a volume, and take its keyslot and token away",
		Args: needs(func(cmd *cobra.Command, args []string) error {
			return cobra.ExactArgs(map[bool]int{false: 1}[all])(cmd, args)
		}),
		RunE: func(cmd *cobra.Command, args []string) error {
			var removed []string
			err := asRoot(func() (err error) {
				removed, err = removeDisks(cmd.Context(), args, keepInitramfs)
				return err
			})
			if err != nil {
				return err
			}
			return a.report(map[string][]string{"removed": removed}, func() {
				for _, uuid := range removed {
					say("keyprint no longer opens %s.", uuid)
				}
			})
		},
	}
	remove.Flags().BoolVar(&all, "all", false, "from every volume")
	for _, c := range []*cobra.Command{add, remove} {
		c.Flags().BoolVar(&keepInitramfs, "no-initramfs", false, "do not rebuild the initramfs")
	}
	cmd.AddCommand(add, remove, a.luksList(), a.luksTest(), a.luksReseal())
	return cmd
}

func (a *app) luksList() *cobra.Command {
	return &cobra.Command{
		Use:   "list [DEVICE]",
		Short: "Show the volumes that keyprint opens, and which need a reseal",
		Args:  needs(cobra.MaximumNArgs(1)),
		RunE: withDisks(func(ctx context.Context, d disks, args []string) error {
			if len(args) == 0 {
				return a.reportDisks(ctx, d, "")
			}
			h, err := luks.Volume(args[0]).Header(ctx)
			if err != nil {
				return err
			}
			return a.reportDisks(ctx, d, h.UUID)
		}),
	}
}

// reportDisks shows one volume, or all if uuid is empty.
func (a *app) reportDisks(ctx context.Context, d disks, uuid string) error {
	list, err := d.list(ctx)
	if err != nil {
		return err
	}
	list = slices.DeleteFunc(list, func(disk api.Disk) bool { return uuid != "" && disk.UUID != uuid })
	return a.report(list, func() {
		if len(list) == 0 {
			say("keyprint opens no such volume.")
		}
		for _, disk := range list {
			say("%s, for %s, is %s: %s.", disk.Device, disk.User, disk.State, disk.Detail)
		}
	})
}

func (a *app) luksReseal() *cobra.Command {
	return &cobra.Command{
		Use:   "reseal [DEVICE]",
		Short: "Seal to the present boot chain, with a fresh secret and keyslot",
		Long: "With a device it asks for the passphrase if it must. With none it asks nothing, and\n" +
			"reseals each volume that needs it; keyprint-reseal.service does that after each boot.",
		Args: needs(cobra.MaximumNArgs(1)),
		RunE: withDisks(func(ctx context.Context, d disks, args []string) (err error) {
			uuid := ""
			if len(args) == 0 {
				err = d.tidy(ctx)
			} else {
				uuid, err = d.reseal(ctx, args[0], true)
			}
			if err != nil {
				return err
			}
			return a.reportDisks(ctx, d, uuid)
		}),
	}
}

func (a *app) luksTest() *cobra.Command {
	return &cobra.Command{
		Use:   "test DEVICE",
		Short: "Make one attempt, as a boot would, without opening the volume",
		Args:  needs(cobra.ExactArgs(1)),
		RunE: withDaemon(func(ctx context.Context, c *dbus.Client, args []string) error {
			volume := luks.Volume(args[0])
			h, err := volume.Header(ctx)
			if err != nil {
				return err
			}
			i := slices.IndexFunc(h.Tokens, func(t luks.Token) bool { return t.Live })
			if i < 0 {
				return fmt.Errorf("%s has no keyslot of keyprint's: run keyprint luks add", volume)
			}
			var line statusLine
			c.Progress = func(p api.Progress) { line.show(p.Text) }
			matched, passphrase, err := c.TestDisk(ctx, h.UUID, h.Tokens[i].Sealed, api.Request{Service: "keyprint-luks", Timeout: api.MaxTimeout / 2})
			line.clear()
			defer passphrase.Wipe()
			if err == nil && passphrase != nil {
				err = volume.Try(ctx, passphrase)
			}
			if err != nil {
				return err
			}
			if !matched {
				return a.noMatch()
			}
			return a.report(map[string]bool{"matched": true, "keyslot_opened": passphrase != nil}, func() {
				if passphrase != nil {
					say("Match, and the key opens keyslot %d.", h.Tokens[i].Slot)
				} else {
					say("Match. The TPM releases the key itself only at boot; keyprint luks list says whether it will.")
				}
			})
		}),
	}
}

// aroundEnrolments runs a change of enrolments. Where the caller can reach the disks, it
// keeps the change from taking the last way into one, and tidies their headers after.
func aroundEnrolments(ctx context.Context, c *dbus.Client, change func() error) error {
	d := disks{c}
	list, _ := d.ListDisks(ctx) // only root may, and keyprint-reseal.path covers the others
	for _, disk := range list {
		if h, err := luks.ReadHeader(disk.Device); err == nil && h.RequireOtherWayIn() != nil {
			return h.RequireOtherWayIn()
		}
	}
	if err := change(); err != nil || len(list) == 0 {
		return err
	}
	if err := asRoot(func() error { return d.tidy(ctx) }); err != nil {
		note(err.Error())
	}
	return nil
}

func note(text string) { fmt.Fprintln(os.Stderr, "note:", printable.String(text)) }
