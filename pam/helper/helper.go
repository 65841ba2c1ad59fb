// Package helper is the program that pam_keyprint.so starts. It asks the daemon
// and tells the module, one packet a message. It takes everything from its
// arguments, and nothing from its environment.
package helper

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"io"
	"math"
	"os"
	"strings"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/printable"
	"keyprint/internal/secret"
)

// The first byte of a packet; pam/module/keyprint.h has the same list.
const (
	saysProgress       = "P"
	saysPassword       = "K"
	saysMatch          = "Y"
	saysNoMatch        = "N"
	saysNothingDecided = "U"
)

// maxText is the most bytes that a PAM conversation need take: PAM_MAX_MSG_SIZE, less a NUL.
const maxText = 511

type helper struct {
	module           io.ReadWriter
	request          api.Request
	home             string
	bus, mode        string
	owner            uint64
	verbose, keyring bool
}

// Run answers one PAM call. It leaves a goroutine reading from the module,
// which ends with the process.
func Run(args []string, module io.ReadWriter) {
	h := helper{module: module}
	flags := flag.NewFlagSet("keyprint-pam", flag.ContinueOnError)
	flags.StringVar(&h.bus, "bus", "", "the bus's address")
	flags.Uint64Var(&h.owner, "owner", 0, "the uid that runs the daemon")
	flags.StringVar(&h.request.User, "user", "", "PAM_USER")
	flags.StringVar(&h.request.Service, "service", "", "PAM_SERVICE")
	flags.StringVar(&h.request.RemoteHost, "rhost", "", "PAM_RHOST")
	flags.StringVar(&h.request.TTY, "tty", "", "PAM_TTY")
	flags.DurationVar(&h.request.Timeout, "timeout", api.DefaultTimeout, "how long to wait for a sample")
	flags.StringVar(&h.home, "home", "", "the user's home")
	flags.BoolVar(&h.keyring, "keyring", false, "hand the stored password to the module")
	flags.BoolVar(&h.verbose, "verbose", false, "explain every refusal")
	flags.StringVar(&h.mode, "mode", "", "the module's mode")
	if err := flags.Parse(args); err != nil || h.owner > math.MaxUint32 || h.request.User == "" {
		h.say(saysNothingDecided, "pam_keyprint.so has a bad argument")
		return
	}

	matched, err := h.ask()
	switch {
	case err == nil && matched:
		h.say(saysMatch, "")
	case err == nil:
		h.say(saysNoMatch, "not recognised")
	case !h.verbose && discreet(err):
		h.say(saysNothingDecided, "")
	default:
		h.say(saysNothingDecided, err.Error())
	}
}

// discreet errors mean that keyprint has no part in this login. They would be
// noise to most users, and would tell a stranger which accounts exist.
func discreet(err error) bool {
	return errors.Is(err, api.Denied) || errors.Is(err, api.UnknownUser) || errors.Is(err, api.NotEnrolled)
}

func (h *helper) ask() (matched bool, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var password *secret.Bytes
	if h.mode == "reset" || h.mode == "passwd" {
		packet := make([]byte, api.MaxPassword+1) // a socket cuts what does not fit, and says nothing
		n, err := h.module.Read(packet)
		if err != nil {
			return false, err
		}
		password = secret.Take(packet[:n])
		defer password.Wipe()
		if n > api.MaxPassword {
			return false, api.Invalid.Errorf("a password has at most %d bytes", api.MaxPassword)
		}
	}
	go func() {
		_, _ = h.module.Read(make([]byte, 1)) // returns when the host is gone
		cancel()
	}()

	client, err := dbus.Dial(ctx, cmp.Or(h.bus, dbus.SystemBus), uint32(h.owner), dbus.LoginPatience)
	if err != nil {
		return false, err
	}
	defer client.Close()
	switch h.mode {
	case "reset":
		return false, client.ResetFailures(ctx, h.request.User, password)
	case "passwd":
		return false, client.StorePassword(ctx, h.request.User, password, false)
	}
	h.request.HomeLocked = homeLocked("/", h.request.User, h.home)
	host := process(os.Getppid())
	if h.mode == "now" {
		h.request.HostAge = host.age()
	}
	asker := host.name(h.request.Service)
	client.Progress = func(p api.Progress) { h.say(saysProgress, asker+": "+p.Text) }
	if !h.keyring {
		verdict, err := client.Verify(ctx, h.request)
		return verdict.Matched, err
	}
	verdict, stored, err := client.Login(ctx, h.request)
	if stored != nil {
		defer stored.Wipe()
		packet := append([]byte(saysPassword), stored.Expose()...)
		defer clear(packet)
		_, err = h.module.Write(packet)
	}
	return verdict.Matched, err
}

func (h *helper) say(kind, text string) {
	if text = printable.String(text); len(text) > maxText {
		text = strings.ToValidUTF8(text[:maxText-len("…")], "") + "…"
	}
	// With no module to hear it, there is nobody to tell either.
	_, _ = io.WriteString(h.module, kind+text)
}
