// Package lockout counts each user's failed attempts on disk and says when
// the next may start. It ignores the wall clock, which users can move.
package lockout

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"keyprint/internal/api"
	"keyprint/internal/durable"
)

const (
	// PauseAfter failures, each further attempt must wait, longer each time.
	PauseAfter = 5
	// StopAfter failures, only the password helps.
	StopAfter = 20

	firstPause = 15 * time.Second
)

// pause grows from 15 seconds after the fifth failure to 56 minutes after the nineteenth.
func pause(failures uint32) time.Duration {
	if failures < PauseAfter {
		return 0
	}
	n := time.Duration(failures - PauseAfter + 1)
	return firstPause * n * n
}

// An Instant is a time since some boot.
type Instant struct {
	Boot   [36]byte
	Uptime time.Duration
}

// Now reads a clock that nobody can set and that runs during suspend.
func Now() Instant {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &ts) // every Linux has this clock
	return Instant{Boot: bootID(), Uptime: time.Duration(ts.Nano())}
}

var bootID = sync.OnceValue(func() (id [36]byte) {
	text, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // since copes without it
	copy(id[:], text)
	return id
})

// since returns time that has certainly passed: after a reboot, only the uptime.
func (now Instant) since(then Instant) time.Duration {
	if now.Boot != then.Boot || now.Uptime < then.Uptime {
		return now.Uptime
	}
	return now.Uptime - then.Uptime
}

type tally struct {
	Failures uint32
	Last     Instant
}

// A Counter keeps one small file for each user.
type Counter struct {
	dir string
	now func() Instant
	mu  sync.Mutex
}

// New returns the counter in dir.
func New(dir string, now func() Instant) *Counter { return &Counter{dir: dir, now: now} }

// Failures returns how many attempts have failed since the last reset, and an
// api.LockedOut error if none may start now.
func (c *Counter) Failures(uid uint32) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, err := c.admit(uid)
	return int(t.Failures), err
}

// Charge counts a failure, unless the user is locked out. It is on the disk
// when Charge returns, so cutting the power does not buy another try.
func (c *Counter) Charge(uid uint32) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, err := c.admit(uid)
	if err != nil {
		return err
	}
	if err := c.write(uid, tally{t.Failures + 1, c.now()}, true); err != nil {
		return fmt.Errorf("cannot count the attempt: %w", err)
	}
	return nil
}

// Reset forgets the failures. It does not wait for the disk, since a power cut
// could only leave the count too high.
func (c *Counter) Reset(uid uint32) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.write(uid, tally{}, false)
}

func (c *Counter) admit(uid uint32) (tally, error) {
	t, err := c.read(uid)
	if err != nil {
		return t, err
	}
	if t.Failures >= StopAfter {
		return t, api.LockedOut.Errorf("too many failed attempts: use your password, or run keyprint reset")
	}
	if wait := pause(t.Failures) - c.now().since(t.Last); t.Failures >= PauseAfter && wait > 0 {
		return t, api.LockedOut.Errorf("too many failed attempts: use your password, or wait %v", wait.Truncate(time.Second)+time.Second)
	}
	return t, nil
}

func (c *Counter) path(uid uint32) string {
	return filepath.Join(c.dir, strconv.FormatUint(uint64(uid), 10))
}

// read takes a damaged file for the highest count, which the password resets.
func (c *Counter) read(uid uint32) (tally, error) {
	var t tally
	data, err := os.ReadFile(c.path(uid))
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	}
	if err != nil {
		return t, err
	}
	if _, err := binary.Decode(data, binary.BigEndian, &t); err != nil || !bytes.HasPrefix(data, t.encode()) {
		t = tally{Failures: StopAfter}
	}
	return t, nil
}

func (t tally) encode() []byte {
	data, _ := binary.Append(nil, binary.BigEndian, t) // its size is fixed
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// write overwrites in place: within one sector that is atomic, takes one flush
// where a rename takes two, and works on a full disk.
func (c *Counter) write(uid uint32, t tally, flush bool) error {
	f, err := os.OpenFile(c.path(uid), os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return durable.WriteFile(c.path(uid), t.encode(), 0o600)
	}
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.Write(t.encode()); err != nil || !flush {
		return err
	}
	return unix.Fdatasync(int(f.Fd()))
}
