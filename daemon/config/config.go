// Package config reads the administrator's settings, which
// docs/configuration.md describes. A missing file means the defaults.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSize = 64 << 10

// Config is the whole file.
type Config struct {
	KeyStore KeyStore `toml:"key_store"`
	// LoginServices adds to the PAM services that only unlock or log in.
	LoginServices []string `toml:"login_services"`
	Sensors       Sensors  `toml:"sensors"`
	Policy        Policy   `toml:"policy"`
	Need          Need     `toml:"need"`
}

// Sensors says which devices count, and what cameras are for.
type Sensors struct {
	AllowVirtual bool `toml:"allow_virtual"`
	// These list the IDs of cameras that are set aside for one trait.
	Palm []string `toml:"palm"`
	Vein []string `toml:"vein"`
	Iris []string `toml:"iris"`
}

// Policy says what each kind of evidence may open.
type Policy struct {
	// Palm is a palm on a sensor set aside for it.
	Palm Row `toml:"palm"`
	// Face has passed the spoof check, which InfraredFace cannot.
	Face         Row `toml:"face"`
	InfraredFace Row `toml:"infrared_face"`
	// FaceAndPalm are in one frame of a webcam.
	FaceAndPalm Row `toml:"face_and_palm"`
	WebcamPalm  Row `toml:"webcam_palm"`
	Finger      Row `toml:"finger"`
	Vein        Row `toml:"vein"`
	Iris        Row `toml:"iris"`
}

// A Row has a cell for each Action.
type Row struct {
	Login   Cell `toml:"login"`
	Elevate Cell `toml:"elevate"`
	Disk    Cell `toml:"disk"`
}

// MaxNeed leaves an attempt two frames to spare.
const MaxNeed = 3

// Need says how many different factors each Action takes.
type Need struct {
	Login   int `toml:"login"`
	Elevate int `toml:"elevate"`
	Disk    int `toml:"disk"`
}

// For returns the action's number.
func (n Need) For(a Action) int { return [...]int{n.Elevate, n.Login, n.Disk, n.Disk}[a] }

// An Action is what a match would open.
type Action int

// The actions.
const (
	Elevate     Action = iota // becoming root, and every service that is not known
	Login                     // the lock screen and logging in
	Disk                      // opening a disk at boot
	DiskWithPIN               // the same, after a PIN
)

// For returns the action's cell.
func (r Row) For(a Action) Cell {
	cell := [...]Cell{r.Elevate, r.Login, r.Disk, r.Disk}[a]
	if cell == PIN && a == DiskWithPIN {
		return Yes
	}
	return cell
}

// Default returns the settings of an empty file.
func Default() Config {
	return Config{Need: Need{1, 1, 1}, Policy: Policy{
		Palm:        Row{Login: Yes, Elevate: Yes, Disk: Yes},
		Finger:      Row{Login: Yes, Elevate: Yes, Disk: Yes},
		Vein:        Row{Login: Yes, Elevate: Yes, Disk: Yes},
		Iris:        Row{Login: Yes, Elevate: No, Disk: Yes},
		Face:        Row{Login: Yes, Elevate: Hand, Disk: PIN},
		FaceAndPalm: Row{Login: Yes, Elevate: Yes, Disk: Yes},
	}}
}

var (
	// greeters run as root before any session exists.
	greeters = []string{"login", "greetd", "lightdm", "sddm", "gdm-password", "gdm-fingerprint"}
	lockers  = []string{
		"kde", "kde-fingerprint", "kde-face", "swaylock", "hyprlock", "i3lock", "gtklock", "xscreensaver",
		"cinnamon-screensaver", "mate-screensaver", "xfce4-screensaver",
	}
)

// verifyService is "keyprint verify", which is a lock screen but locks nothing.
const verifyService = "keyprint-verify"

func (c Config) added(service string) bool {
	return service != "" && slices.ContainsFunc(c.LoginServices, func(name string) bool {
		return strings.EqualFold(strings.TrimSpace(name), service)
	})
}

// Greets reports whether a PAM service may be one that logs users in at a seat.
func (c Config) Greets(service string) bool {
	return slices.Contains(greeters, service) || c.added(service)
}

// Locks reports whether a PAM service may be one that starts when the screen is locked.
func (c Config) Locks(service string) bool {
	return slices.Contains(lockers, service) || c.added(service)
}

// Action returns what a PAM service opens. An unknown one might do anything.
func (c Config) Action(service string) Action {
	if c.Greets(service) || c.Locks(service) || service == verifyService {
		return Login
	}
	return Elevate
}

// Load reads the file. An error names the line and what is wrong with it.
func Load(path string) (Config, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Default(), nil
	}
	if err != nil {
		return Config{}, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err != nil {
		return Config{}, err
	}
	if len(text) > maxSize {
		return Config{}, fmt.Errorf("%s is larger than %d KB", path, maxSize>>10)
	}
	c, err := parse(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func parse(text []byte) (Config, error) {
	c := Default()
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return c, err
	}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return c, fmt.Errorf("line %d: there is no setting %q", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return c, fmt.Errorf("line %d: %s", line, explain(bad, text))
	}
	return c, cmp.Or(err, c.check())
}

func (c Config) check() error {
	p := c.Policy
	for i, row := range []Row{p.Face, p.InfraredFace, p.Palm, p.FaceAndPalm, p.WebcamPalm, p.Finger, p.Vein, p.Iris} {
		if i >= 2 && slices.Contains([]Cell{row.Login, row.Elevate, row.Disk}, Hand) {
			return errors.New(`"hand" goes only with face and infrared_face: only a face's camera sees the hand`)
		}
		if row.Login == PIN || row.Elevate == PIN {
			return errors.New(`"pin" goes only with disk: a PIN is asked only at boot`)
		}
	}
	var aside []string
	for _, ids := range [][]string{c.Sensors.Palm, c.Sensors.Vein, c.Sensors.Iris} {
		before := len(aside)
		for _, id := range ids {
			if aside = append(aside, strings.TrimSpace(id)); slices.Contains(aside[:before], strings.TrimSpace(id)) {
				return fmt.Errorf("the camera %q is set aside for two traits: keep it in one list", id)
			}
		}
	}
	if n := c.Need; min(n.Login, n.Elevate, n.Disk) < 1 || max(n.Login, n.Elevate, n.Disk) > MaxNeed {
		return fmt.Errorf("each number under [need] should be from 1 to %d", MaxNeed)
	}
	return nil
}
