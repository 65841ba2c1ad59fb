// Package polkit stands in for polkitd on a private bus. Unless told otherwise
// it answers as the shipped actions do for a user at the seat who types their password.
package polkit

import (
	"errors"
	"sync"

	"github.com/godbus/dbus/v5"

	"keyprint/dbus/polkit"
)

// Policy lets the stand-in and other services take their names. It goes in a private bus's bus.d.
const Policy = `<busconfig><policy context="default"><allow own="*"/><allow send_type="method_call"/></policy></busconfig>`

// A Question is one call of CheckAuthorization.
type Question struct {
	Subject     polkit.Subject
	Action      string
	Interactive bool
}

// Usual is the answer until Answer is called.
func Usual(q Question) polkit.Result {
	if q.Action == polkit.Verify || q.Interactive {
		return polkit.Result{Authorised: true}
	}
	if q.Action == polkit.Enrol {
		return polkit.Result{Challenge: true, Details: map[string]string{"polkit.retains_authorization_after_challenge": "1"}}
	}
	return polkit.Result{Challenge: true}
}

// An Authority is the stand-in.
type Authority struct {
	mu        sync.Mutex
	answer    func(Question) polkit.Result
	cancelled int
}

// Start serves until the connection is closed.
func Start(conn *dbus.Conn) (*Authority, error) {
	a := &Authority{answer: Usual}
	err := conn.ExportMethodTable(map[string]any{"CheckAuthorization": a.check, "CancelCheckAuthorization": a.cancel}, polkit.Path, polkit.Interface)
	_, taken := conn.RequestName(polkit.Name, dbus.NameFlagDoNotQueue)
	return a, errors.Join(err, taken)
}

// Answer sets what answers from now on. It may block, as a dialogue does.
func (a *Authority) Answer(f func(Question) polkit.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.answer = f
}

// Cancelled returns how many questions were withdrawn.
func (a *Authority) Cancelled() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.cancelled
}

func (a *Authority) check(subject polkit.Subject, action string, _ map[string]string, flags uint32, _ string) (polkit.Result, *dbus.Error) {
	a.mu.Lock()
	answer := a.answer
	a.mu.Unlock()
	return answer(Question{subject, action, flags&polkit.Interactive != 0}), nil
}

func (a *Authority) cancel(string) *dbus.Error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cancelled++
	return nil
}
