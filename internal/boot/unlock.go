package boot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/secret"
	"keyprint/sensors"
)

var errTimeUp = errors.New("nothing matched in time")

// whileLocked ends with the window, or once the volume is open.
func (a *agent) whileLocked(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeoutCause(ctx, a.Limits.Window, errTimeUp)
	node, _ := filepath.EvalSymlinks(a.device) // its header has just been read
	go func() {
		defer cancel()
		await(ctx, func() bool {
			mappings, _ := os.ReadDir(filepath.Join(a.SysBlock, filepath.Base(node), "holders"))
			return len(mappings) > 0
		})
	}()
	return ctx, cancel
}

// unlock makes attempts until one matches, the TPM's count is spent or ctx ends.
func (a *agent) unlock(ctx context.Context, opened *disk.Opened) error {
	// A hint is shown once, or hints would scroll the prompt away. A slow console must not hold a frame up.
	var shown sync.Map
	var showing sync.WaitGroup
	defer showing.Wait()
	hint := func(text string) {
		if _, again := shown.LoadOrStore(text, true); !again {
			showing.Go(func() { a.Say(text) })
		}
	}
	for ctx.Err() == nil {
		present, _ := a.Sensors(opened) // Unlock names what is missing
		passphrase, err := opened.Unlock(ctx, a.Library, present, func(p api.Progress) {
			if p.Code == api.Mismatch {
				shown.Delete(p.Text) // each touch wants an answer
			}
			hint(p.Text)
		})
		a.record(opened.Failures() > 0)
		pause := a.Limits.Pause
		switch {
		case passphrase != nil:
			defer passphrase.Wipe()
			opened.Wipe()
			// The mark comes first, since Close may follow the answer at once.
			if err := os.WriteFile(a.file(answeredFile), nil, 0o600); err != nil {
				return err
			}
			hint("matched")
			a.handOver(ctx, passphrase)
			return nil
		case errors.Is(err, api.LockedOut):
			return err
		case ctx.Err() != nil:
		case errors.Is(err, disk.ErrNoSensor), errors.Is(err, sensors.ErrGone):
			hint("waiting for the sensor")
			pause = min(pause, 4*pollPace)
		case err != nil:
			hint(err.Error())
		case opened.Failures() >= disk.MaxFailures:
			pause = 0
		default:
			a.Say("no match")
		}
		sleep(ctx, pause)
	}
	if err := context.Cause(ctx); errors.Is(err, errTimeUp) {
		return err
	}
	return nil
}

// handOver waits for the volume's prompt, and answers it once.
func (a *agent) handOver(ctx context.Context, passphrase *secret.Bytes) {
	await(ctx, func() bool { return a.Prompt.Answer(a.device, passphrase.Expose()) })
}
