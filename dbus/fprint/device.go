package fprint

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/godbus/dbus/v5"

	"keyprint/internal/api"
	"keyprint/sensors"
)

// device is the Device interface. Each of its exported methods is on the bus.
type device struct{ s *service }

func (d device) ListEnrolledFingers(call dbus.Message, user string) ([]string, *dbus.Error) {
	c, err := d.s.newClaim(keyOf(&call), user)
	if err != nil {
		return nil, busError(err)
	}
	labels, err := c.labels()
	if err == nil && len(labels) == 0 {
		err = errNoPrints
	}
	return slices.Sorted(maps.Keys(labels)), busError(err)
}

func (d device) Claim(call dbus.Message, user string) *dbus.Error {
	_, err := d.s.claim(keyOf(&call), user)
	return busError(err)
}

// underClaim runs f if the caller has claimed the device.
func (d device) underClaim(call *dbus.Message, f func(*claim) *dbus.Error) *dbus.Error {
	c, err := d.s.claimed(keyOf(call))
	if err != nil {
		return busError(err)
	}
	return f(c)
}

func (d device) Release(call dbus.Message) *dbus.Error {
	return d.underClaim(&call, func(c *claim) *dbus.Error {
		c.release()
		return nil
	})
}

// enrolment returns the name of the enrolment that a finger's name stands for, if any.
func (c *claim) enrolment(finger string) (string, error) {
	if !slices.Contains(fingerNames, finger) {
		return "", errFingerName
	}
	labels, err := c.labels()
	if err == nil && labels[finger] == "" {
		err = errNoPrints
	}
	return labels[finger], err
}

func (d device) VerifyStart(call dbus.Message, finger string) *dbus.Error {
	finger = cmp.Or(finger, anyFinger)
	return d.underClaim(&call, func(c *claim) *dbus.Error {
		return c.scan(&call, verifying, func(ctx context.Context, j *job, begun func()) (_ string, err error) {
			var only string
			if finger != anyFinger {
				if only, err = c.enrolment(finger); err != nil {
					return "", err
				}
			}
			if err := c.authority.MayVerify(ctx, c.subject()); err != nil {
				return "", err
			}
			caller := c.caller
			caller.Progress = j.advise
			matched, err := c.daemon.VerifyFinger(ctx, caller, c.request(only), func() {
				begun()
				c.peer().Signal(c.path, Device, "VerifyFingerSelected", finger)
			})
			switch {
			case err == nil && matched:
				return "match", nil
			case err == nil, errors.Is(err, api.NoSample): // after any other result, clients try no more
				return "no-match", err
			}
			return "", err
		})
	})
}

func (d device) VerifyStop(call dbus.Message) *dbus.Error {
	return d.underClaim(&call, func(c *claim) *dbus.Error { return busError(c.stop(verifying)) })
}

func (d device) EnrollStart(call dbus.Message, finger string) *dbus.Error {
	return d.underClaim(&call, func(c *claim) *dbus.Error {
		return c.scan(&call, enrolling, func(ctx context.Context, j *job, begun func()) (string, error) {
			replaced, err := c.enrolment(finger)
			if err != nil && !errors.Is(err, errNoPrints) {
				return "", err
			}
			caller := c.caller
			caller.Progress = j.countStages()
			switch err := c.daemon.EnrolFinger(ctx, caller, c.request(cmp.Or(replaced, finger)), c.askPassword, begun); {
			case err == nil:
				return "completed", nil
			case errors.Is(err, sensors.ErrDuplicate):
				return "duplicate", err
			case errors.Is(err, api.Invalid): // once begun, only the limit on enrolments is
				return "data-full", err
			case errors.Is(err, api.NoSample), errors.Is(err, api.Busy):
				return "failed", err
			default:
				return "", err
			}
		})
	})
}

// countStages spreads the samples, of which a small reader asks for more as it
// goes, over the stages that were announced. Completion is the last of those.
func (j *job) countStages() func(api.Progress) {
	passed := 0
	return func(p api.Progress) {
		due := (stages(j.reader) - 1) * int(p.Done) / max(int(p.Total), 1)
		if p.Code != api.Sampled || due <= passed {
			j.advise(p)
			return
		}
		j.touched()
		for ; passed < due; passed++ {
			j.status("stage-passed", false)
		}
	}
}

func (d device) EnrollStop(call dbus.Message) *dbus.Error {
	return d.underClaim(&call, func(c *claim) *dbus.Error { return busError(c.stop(enrolling)) })
}

func (d device) DeleteEnrolledFinger(call dbus.Message, finger string) *dbus.Error {
	return d.underClaim(&call, func(c *claim) *dbus.Error {
		only, err := c.enrolment(finger)
		if err != nil {
			return busError(err)
		}
		return c.delete(c.user, only)
	})
}

func (d device) DeleteEnrolledFingers2(call dbus.Message) *dbus.Error {
	return d.underClaim(&call, func(c *claim) *dbus.Error { return c.delete(c.user, "") })
}

// DeleteEnrolledFingers is from before claims were needed, so it makes its own.
func (d device) DeleteEnrolledFingers(call dbus.Message, user string) *dbus.Error {
	c, err := d.s.claimed(keyOf(&call))
	if err != nil {
		if c, err = d.s.claim(keyOf(&call), user); err != nil {
			return busError(err)
		}
		defer c.release()
	}
	return c.delete(user, "")
}

// delete revokes one of a user's enrolments on the reader, or all if that is empty.
func (c *claim) delete(user, only string) *dbus.Error {
	req := c.request(only)
	req.User = user
	return busErrorOr("PrintsNotDeleted", c.do(deleting, func(ctx context.Context, _ *job) error {
		return c.daemon.RemoveFingers(ctx, c.caller, req, c.askPassword)
	}))
}
