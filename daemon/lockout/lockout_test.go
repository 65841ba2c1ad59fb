package lockout

import (
	"testing"
	"time"

	"keyprint/internal/api"
	"keyprint/internal/testenv"
)

func TestPausesGrowAndThenOnlyAResetHelps(t *testing.T) {
	dir, now := t.TempDir(), Instant{Uptime: time.Hour}
	// A new Counter for each step shows that the count is on the disk.
	c := func() *Counter { return New(dir, func() Instant { return now }) }
	for range 5 {
		testenv.Must(t, c().Charge(1))
	}
	for n := 1; n <= 15; n++ {
		now.Uptime += time.Duration(15*n*n-1) * time.Second
		testenv.Is(t, c().Charge(1), api.LockedOut)
		now.Uptime += time.Second
		testenv.Must(t, c().Charge(1))
	}
	now.Uptime += 1000 * time.Hour
	n, err := c().Failures(1)
	testenv.Equal(t, "failures", n, 20)
	testenv.Is(t, err, api.LockedOut)
	testenv.Must(t, c().Charge(2))
	testenv.Must(t, c().Reset(1))
	testenv.Must(t, c().Charge(1))
}

func TestRebootingDoesNotEndAPause(t *testing.T) {
	now := Instant{Uptime: time.Second}
	c := New(t.TempDir(), func() Instant { return now })
	for range 5 {
		testenv.Must(t, c.Charge(1))
	}
	now = Instant{Boot: [36]byte{1}, Uptime: 14 * time.Second}
	testenv.Is(t, c.Charge(1), api.LockedOut)
	now.Uptime += time.Second
	testenv.Must(t, c.Charge(1))
}

func TestDamageLocksUntilAReset(t *testing.T) {
	c := New(t.TempDir(), Now)
	testenv.Must(t, c.Charge(1))
	good := testenv.Read(t, c.path(1))
	for _, damaged := range []string{"", string(good[:10]), "\x00\x00\x00\x00" + string(good[4:]), "x" + string(good) + "x"} {
		testenv.Write(t, c.path(1), damaged)
		testenv.Is(t, c.Charge(1), api.LockedOut)
		testenv.Must(t, c.Reset(1))
		testenv.Must(t, c.Charge(1))
	}
}
