package fprint

import (
	"context"
	"errors"
	"runtime"

	"github.com/godbus/dbus/v5"

	"keyprint/internal/api"
	"keyprint/sensors"
)

// A task is what a job does. Its value starts each of its results.
type task string

const (
	verifying task = "verify"
	enrolling task = "enroll"
	deleting  task = "delete"
)

// A job is one verification, enrolment or deletion under a claim.
type job struct {
	*claim
	task
	cancel context.CancelCauseFunc
	done   chan struct{}
	// The service's lock guards these. A client that has heard that it is over may start another at once.
	needsFinger, over bool
}

// do runs f as the claim's one job.
func (c *claim) do(t task, f func(context.Context, *job) error) (err error) {
	ctx, cancel := context.WithCancelCause(c.life)
	defer cancel(nil)
	j := &job{claim: c, task: t, cancel: cancel, done: make(chan struct{})}
	c.locked(func() {
		switch {
		case c.life.Err() != nil:
			err = errors.New("the daemon is stopping")
		case c.claims[c.claimKey] != c:
			err = errUnclaimed
		case c.job != nil && !c.job.over && !closed(c.job.done):
			err = errInProgress
		default:
			c.job = j
			c.running.Add(1)
		}
	})
	if err != nil {
		return err
	}
	defer c.running.Done()
	defer close(j.done)
	if err = f(ctx, j); err != nil {
		c.locked(func() { c.job = nil })
	}
	return err
}

// scan runs a job that outlasts its call. If f calls begun, the call is answered
// there and then, and f's result follows as the last status.
func (c *claim) scan(call *dbus.Message, t task, f func(ctx context.Context, j *job, begun func()) (result string, err error)) *dbus.Error {
	err := c.do(t, func(ctx context.Context, j *job) error {
		answered := false
		result, err := f(ctx, j, func() {
			c.peer().Reply(call)
			answered = true
			c.waitUntilAwake(ctx)
		})
		if answered {
			j.finish(ctx, result, err)
			return nil
		}
		return err
	})
	if err == nil {
		// pam_fprintd drops a signal that comes before the reply, and godbus would send
		// that only on return. Ending the goroutine that it made for this call stops a second one.
		runtime.Goexit()
	}
	return busError(err)
}

func (j *job) finish(ctx context.Context, result string, err error) {
	j.need(false)
	switch {
	case errors.Is(context.Cause(ctx), errStopped):
		return
	case ctx.Err() != nil && (err != nil || j.task == verifying):
		result = "unknown-error"
	case err == nil:
		j.touched()
	case errors.Is(err, sensors.ErrGone), j.vanished(j.path):
		result = "disconnected"
	case result == "":
		result = "unknown-error"
	}
	j.locked(func() {
		j.over = true
		j.status(result, true)
	})
}

// stop returns once the reader is free.
func (c *claim) stop(t task) error {
	var j *job
	c.locked(func() { j = c.job })
	if j == nil || j.task != t {
		return errIdle
	}
	j.cancel(errStopped)
	<-j.done
	c.locked(func() {
		if c.job == j {
			c.job = nil
		}
	})
	return nil
}

func (j *job) status(result string, done bool) {
	signal := map[task]string{verifying: "VerifyStatus", enrolling: "EnrollStatus"}[j.task]
	j.peer().Signal(j.path, Device, signal, string(j.task)+"-"+result, done)
}

func (j *job) changed(property string, value bool) {
	j.peer().Signal(j.path, propertiesName, "PropertiesChanged", Device, values{property: dbus.MakeVariant(value)}, []string{})
}

func (j *job) need(finger bool) {
	var was bool
	if j.locked(func() { was, j.needsFinger = j.needsFinger, finger }); was != finger {
		j.changed("finger-needed", finger)
	}
}

// touched is all that is known of a finger's presence: a reader reports a touch when it is over.
func (j *job) touched() {
	j.changed("finger-present", true)
	j.changed("finger-present", false)
}

// advise passes the daemon's progress on. Every hint asks for another touch.
func (j *job) advise(p api.Progress) {
	switch p.Code {
	case api.Started:
		j.need(true)
	case api.Note:
	default:
		result, known := retries[p.Code]
		if !known {
			result = "retry-scan"
		}
		j.touched()
		j.status(result, false)
	}
}

// retries has the hints for which clients have words of their own.
var retries = map[string]string{
	"swipe-too-short": "swipe-too-short",
	"centre-finger":   "finger-not-centered",
	"partial-touch":   "finger-not-centered",
	"remove-finger":   "remove-and-retry",
}
