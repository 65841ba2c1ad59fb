// Package daemon decides who may ask for what, and runs enrolments and
// attempts one at a time on each sensor. It knows nothing of the bus: callers
// arrive as a uid and a pid. Its methods return an *api.Error for a refusal.
package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"keyprint/daemon/config"
	"keyprint/daemon/lockout"
	"keyprint/daemon/logind"
	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/pipeline"
	"keyprint/internal/secret"
	"keyprint/internal/store"
	"keyprint/sensors"
	"keyprint/sensors/fprint"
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
	probeTimeout  = 10 * time.Second // for a sensor's first frame, or a list of readers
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

// A Machine says how well the computer guards its state and its boot. machine.System is one.
type Machine interface {
	// Encryption lists the volumes that the state lies on, by UUID without hyphens.
	Encryption() []string
	// Measured reports whether the TPM can tell this initramfs and command line from others.
	Measured() bool
	// Boot is what the early-boot agent saw, or nil.
	Boot() *disk.Boot
}

// Options are the daemon's links to the machine.
type Options struct {
	ConfigFile, StateDir string
	// Root is the uid that may name other users and receive keys.
	Root     uint32
	TPM      *tpm.Chip
	Sessions Sessions
	Machine  Machine
	// Sensors lists what is plugged in, the preferred first.
	Sensors func(config.Config) ([]sensors.Sensor, error)
	// Readers is libfprint, or nil. It is asked only when a finger is concerned.
	Readers *fprint.Host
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
	trim     trimmer
	// changing is held while enrolments, or what is encrypted to them, change.
	changing *semaphore.Weighted
	// These give each party one place in the queues for the vault and for changing, however much it asks.
	reading, writing claims[party]
	vault            *tpm.Vault
	// lingering holds, by uid, the uptime at which a face last lingered at a locked screen.
	lingering sync.Map
}

// New returns a daemon. It opens nothing until it is asked something.
func New(o Options) *Daemon {
	in := func(elem ...string) string { return filepath.Join(o.StateDir, filepath.Join(elem...)) }
	vault := &tpm.Vault{Chip: o.TPM, Anchor: in("tpm", "anchor.json"), Size: store.VaultSize}
	return &Daemon{
		vault:    vault,
		changing: semaphore.NewWeighted(1),
		Options:  o,
		trim:     trimmer{unload: o.Library.Unload},
		failures: lockout.New(in("failures"), lockout.Now),
		stores: map[config.KeyStore]*store.Store{
			config.TPM:     store.New(in("tpm", "records"), vault),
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
	// listed, if set, is the reading of the records that an attempt is admitted on.
	listed store.Entries
}

func (r *request) party() party { return party{r.caller.UID, r.owner.UID} }

func (r *request) list() (store.Entries, error) {
	if r.listed != nil {
		return r.listed, nil
	}
	return r.store.List(r.owner)
}

// queue waits until no other request of the party is in that line.
func (r *request) queue(ctx context.Context, line *claims[party], patience time.Duration) (leave func(), err error) {
	leave, ok := line.claim(manners{}.with(ctx), r.party(), patience)
	if !ok {
		return nil, cmp.Or(ctx.Err(), api.Busy.Errorf("earlier requests for %s are still waiting for the TPM", r.owner.Name))
	}
	return leave, nil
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

func (d *Daemon) beginAsRoot(c Caller, user string) (*request, error) {
	if c.UID != d.Root {
		return nil, api.Denied.Errorf("only root may receive a key, or look after disks")
	}
	return d.beginFor(c, user)
}

// change gives f the records to itself, and time to finish: stopping halfway would help nobody.
func (d *Daemon) change(ctx context.Context, f func(context.Context) error) error {
	if err := d.changing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer d.changing.Release(1)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), changeTimeout)
	defer cancel()
	return f(ctx)
}

// change is the daemon's, after the party's earlier changes.
func (r *request) change(ctx context.Context, f func(context.Context) error) error {
	leave, err := r.queue(ctx, &r.writing, changeTimeout)
	if err != nil {
		return err
	}
	defer leave()
	return r.Daemon.change(ctx, f)
}
