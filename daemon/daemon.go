// Package daemon decides who may ask for what, and runs enrolments and
// attempts one at a time on each sensor. It knows nothing of the bus: callers
// arrive as a uid and a pid. Its methods return an *api.Error for a refusal.
package daemon

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"keyprint/daemon/config"
	"keyprint/daemon/lockout"
	"keyprint/daemon/logind"
	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/sensors"
	"keyprint/tpm"
)

// Limits and timers.
const (
	// MaxEnrolments is how many one user may have.
	MaxEnrolments = 20

	enrolTimeout  = 2 * time.Minute
	tpmTimeout    = 4 * time.Second  // for reading the vault, which a slow chip does in one
	changeTimeout = time.Minute      // for storing or revoking, which rewrites every record
	logindTimeout = time.Second      // logind answers from memory
	sensorWait    = time.Second      // for a cancelled request to let go of its sensor
	trimDelay     = 2 * time.Second  // of quiet, before memory goes back to the system
	unloadDelay   = 15 * time.Second // of quiet, before the networks go too; a camera starts slower than they load
	justLocked    = 5 * time.Second  // after a lock screen starts, or after its face was last seen lingering
	probeTimeout  = 10 * time.Second // for a sensor's first frame
)

// A Caller is the process behind a request, as the bus vouches for it.
type Caller struct {
	UID, PID uint32
	// Progress and Preview reach this caller alone.
	Progress func(api.Progress)
	Preview  func(api.Preview)
}

// Sessions says who is at the machine. logind.Client is one.
type Sessions interface {
	OfProcess(ctx context.Context, pid uint32) (*logind.Session, error)
	OfUser(ctx context.Context, uid uint32) ([]logind.Session, error)
}

// Options are the daemon's links to the machine.
type Options struct {
	ConfigFile, StateDir string
	// Root is the uid that may name other users and receive keys.
	Root     uint32
	TPM      *tpm.Chip
	Sessions Sessions
	// Sensors lists what is plugged in, the preferred first.
	Sensors func(config.Config) ([]sensors.Sensor, error)
	// CheckPassword returns nil only for the user's own password.
	CheckPassword func(user string, password *secret.Bytes) error
	Library       *pipeline.Library
	Log           *slog.Logger
}

// A Daemon is safe for concurrent use.
type Daemon struct {
	Options
	stores    map[config.KeyStore]*store.Store
	failures  *lockout.Counter
	sensorUse claims[string]
	// checking holds the users whose password is being checked.
	checking claims[uint32]
	// enrolling keeps two enrolments of one user from choosing the same name.
	enrolling claims[uint32]
	trim      trimmer
	// lingering holds, by uid, the uptime at which a face last lingered at a locked screen.
	lingering sync.Map
}

// New returns a daemon. It opens nothing until it is asked something.
func New(o Options) *Daemon {
	in := func(elem ...string) string { return filepath.Join(o.StateDir, filepath.Join(elem...)) }
	return &Daemon{
		Options:  o,
		trim:     trimmer{unload: o.Library.Unload},
		failures: lockout.New(in("failures"), lockout.Now),
		stores: map[config.KeyStore]*store.Store{
			config.TPM:     store.New(in("tpm", "records"), &tpm.Vault{Chip: o.TPM, Anchor: in("tpm", "anchor.json"), Size: store.VaultSize}),
			config.KeyFile: store.New(in("file", "records"), store.KeyFile(in("file", "master.key"))),
		},
	}
}

// A request is a caller whose right to act for a user has been checked.
type request struct {
	*Daemon
	caller Caller
	owner  store.Owner
	config config.Config
	store  *store.Store
}

// begin reads the configuration each time, so that a change needs no restart
// and a mistake in it reaches the caller.
func (d *Daemon) begin(c Caller, owner store.Owner) (*request, error) {
	cfg, err := config.Load(d.ConfigFile)
	if err != nil {
		return nil, err
	}
	return &request{Daemon: d, caller: c, owner: owner, config: cfg, store: d.stores[cfg.KeyStore]}, nil
}

func (d *Daemon) beginFor(c Caller, user string) (*request, error) {
	owner, err := d.account(c, user)
	if err != nil {
		return nil, err
	}
	return d.begin(c, owner)
}
