package fprint_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/introspect"

	"keyprint/daemon/logind"
	keyprint "keyprint/dbus"
	"keyprint/dbus/fprint"
	"keyprint/dbus/polkit"
	"keyprint/internal/testenv"
	mock "keyprint/internal/testenv/polkit"
	"keyprint/internal/testenv/rig"
)

// callers are the columns of access. Root and the other user name an account that is not their own.
var callers = [...]struct {
	name           string
	root, ownsName bool
	session        logind.Session
}{
	{"root", true, false, logind.Session{Seated: true}},
	{"root in a remote session", true, false, logind.Session{Remote: true}},
	{"the user", false, true, logind.Session{Seated: true}},
	{"the user in a remote session", false, true, logind.Session{Remote: true}},
	{"the user in an inactive session", false, true, logind.Session{}},
	{"another user", false, false, logind.Session{Seated: true}},
}

// An outcome is the error's name or "ok", and then whether a sensor started, a secret came back, and polkit asked for the password.
type outcomes [len(callers)]string

const (
	no, fprintNo, unclaimed = "Denied", "PermissionDenied", "ClaimDevice"
	sensed, released        = "ok sensor", "ok sensor secret"
	asks                    = "PermissionDenied asks" // this polkit refuses a deletion, so that the finger stays
)

func anyone(outcome string) outcomes { return account(outcome, outcome) }

func account(outcome, refusal string) outcomes {
	return outcomes{outcome, outcome, outcome, outcome, outcome, refusal}
}

func rootOnly(outcome string) outcomes { return outcomes{outcome, outcome, no, no, no, no} }

var access = map[string]outcomes{
	"Keyprint1.Verify":          {sensed, no, sensed, no, no, no},
	"Keyprint1.ReleaseKey":      {released, no, no, no, no, no},
	"Keyprint1.Login":           {released, no, sensed, no, no, no},
	"Keyprint1.Enroll":          {"NoSample sensor", no, "NoSample sensor", no, no, no},
	"Keyprint1.Check":           {sensed, "ok", sensed, "ok", "ok", no},
	"Keyprint1.List":            account("ok", no),
	"Keyprint1.Remove":          account("ok", no),
	"Keyprint1.ResetFailures":   account("ok", no),
	"Keyprint1.StorePassword":   account("ok", no),
	"Keyprint1.KeyringState":    account("ok", no),
	"Keyprint1.ForgetPassword":  account("ok", no),
	"Keyprint1.SealDisk":        rootOnly("ok secret"),
	"Keyprint1.CommitDisk":      rootOnly("ok"),
	"Keyprint1.ListDisks":       rootOnly("ok"),
	"Keyprint1.DiskPassphrases": rootOnly("ok secret"),
	"Keyprint1.TestDisk":        {released, no, no, no, no, no},
	"Keyprint1.ForgetDisk":      rootOnly("ok"),
	"Keyprint1.Cancel":          anyone("ok"),

	"Manager.GetDevices":            anyone("ok"),
	"Manager.GetDefaultDevice":      anyone("ok"),
	"Device.ListEnrolledFingers":    account("ok", fprintNo),
	"Device.Claim":                  account("ok", fprintNo),
	"Device.Release":                account("ok", unclaimed),
	"Device.VerifyStart":            {sensed, fprintNo, sensed, fprintNo, fprintNo, unclaimed},
	"Device.VerifyStop":             account("NoActionInProgress", unclaimed),
	"Device.EnrollStart":            {sensed + " asks", fprintNo, sensed + " asks", fprintNo, fprintNo, unclaimed},
	"Device.EnrollStop":             account("NoActionInProgress", unclaimed),
	"Device.DeleteEnrolledFinger":   account(asks, unclaimed),
	"Device.DeleteEnrolledFingers":  account(asks, fprintNo),
	"Device.DeleteEnrolledFingers2": account(asks, unclaimed),

	"Introspectable.Introspect":       anyone("ok"),
	"ObjectManager.GetManagedObjects": anyone("ok"),
	"Peer.Ping":                       anyone("ok"),
	"Properties.Get":                  anyone("ok"),
	"Properties.GetAll":               anyone("ok"),
	"Properties.Set":                  anyone("PropertyReadOnly"),
}

type method struct {
	introspect.Method
	owner, iface string
	path         dbus.ObjectPath
}

func lastWord(name string) string { return name[strings.LastIndex(name, ".")+1:] }

func (me method) row() string { return lastWord(me.iface) + "." + me.Name }

// methods returns all that the daemon's objects say they have.
func (m machine) methods() (all []method) {
	for _, at := range []method{
		{owner: keyprint.Name, path: keyprint.Path}, {owner: fprint.Name, path: "/net/reactivated/Fprint"},
		{owner: fprint.Name, path: fprint.ManagerPath}, {owner: fprint.Name, path: device0},
	} {
		var text string
		var node introspect.Node
		testenv.Must(m.t, m.Connect().Object(at.owner, at.path).Call("org.freedesktop.DBus.Introspectable.Introspect", 0).Store(&text))
		testenv.Must(m.t, xml.Unmarshal([]byte(text), &node))
		for _, iface := range node.Interfaces {
			for _, me := range iface.Methods {
				all = append(all, method{me, at.owner, iface.Name, at.path})
			}
		}
	}
	return all
}

// state returns the content of every file that the daemon keeps.
func (m machine) state() string {
	var all strings.Builder
	testenv.Must(m.t, filepath.WalkDir(m.StateDir, func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			fmt.Fprintln(&all, path, string(testenv.Read(m.t, path)))
		}
		return err
	}))
	return all.String()
}

// outcome calls a method on a new connection, with the values that its arguments name.
func (m machine) outcome(me method, values map[string]any) string {
	conn := m.Connect()
	object := conn.Object(me.owner, me.path)
	var in []any
	for _, arg := range me.Args {
		if arg.Direction == "in" {
			in = append(in, values[arg.Name])
		}
	}
	if me.iface == fprint.Device && me.Name != "Claim" {
		object.Call(fprint.Device+".Claim", 0, values["user"])
	}
	var asked atomic.Bool
	m.polkit.Answer(func(q mock.Question) polkit.Result {
		if asked.CompareAndSwap(false, q.Interactive); q.Interactive && me.Name != "EnrollStart" {
			return polkit.Result{}
		}
		return mock.Usual(q)
	})
	opens, state := m.Palm.Opens()+m.Finger.Opens(), m.state()

	call, outcome := object.Call(me.iface+"."+me.Name, 0, in...), "ok"
	if e, failed := errors.AsType[dbus.Error](call.Err); failed {
		outcome = lastWord(e.Name)
		testenv.Equal(m.t, me.row()+" failed, and left the files alone", m.state() == state, true)
	} else if testenv.Must(m.t, call.Err); strings.HasSuffix(me.Name, "Start") {
		m.awaitReader(true)
	}
	object.Call(fprint.Device+".Release", 0)
	if m.Palm.Opens()+m.Finger.Opens() > opens {
		outcome += " sensor"
	}
	for i := 0; call.Err == nil && i < len(call.Body); i++ {
		switch arg := me.Args[len(in)+i]; {
		case arg.Name == "token":
			values["token"] = call.Body[i]
		case strings.HasSuffix(arg.Type, "ay") && fmt.Sprint(call.Body[i]) != "[]":
			outcome += " secret"
		}
	}
	if asked.Load() {
		outcome += " asks"
	}
	return outcome
}

func TestWhoMayCallEachMethod(t *testing.T) {
	const uuid = "00000000-0000-0000-0000-000000000000"
	m := start(t)
	m.Computer.Volumes = []string{strings.ReplaceAll(uuid, "-", "")}
	for _, user := range []string{m.User, "nobody"} {
		m.EnrolPalm(user, 1)
		m.enrol(user, index, own)
	}
	values := map[string]any{
		"purpose": "test", "trait": "palm", "password": []byte(rig.Password),
		"enable": true, "uuid": uuid, "device": "disk", "pin": []byte{}, "finger_name": index,
		"interface": fprint.Device, "name": "name", "value": dbus.MakeVariant(""),
	}
	methods, probe, called := m.methods(), rig.Probe(1), map[string]bool{}
	for column, c := range callers {
		user := map[bool]string{true: m.User, false: "nobody"}[c.ownsName]
		values["user"], values["username"] = user, user
		m.Root, *m.Logind = rig.Root().UID, rig.Sessions{Own: &callers[0].session}
		values["which"] = m.EnrolPalm(user, 2)
		// The user is at the seat meanwhile, which must not help a caller who is not.
		*m.Logind = rig.Sessions{Own: &c.session, All: []logind.Session{{Seated: true}}}
		if !c.root {
			asUser(m)
		}
		for _, me := range methods {
			m.Palm.Feed(probe)
			m.Finger.Hold()
			values["options"] = map[string]string{"service": "login", "timeout_ms": "60000"}
			if me.Name == "Enroll" {
				values["options"] = map[string]string{"sensor": "palm"}
			}
			called[me.row()] = true
			if got, want := m.outcome(me, values), access[me.row()][column]; got != want {
				t.Errorf("%s, called by %s: got %q, want %q", me.row(), c.name, got, want)
			}
		}
	}
	testenv.Equal(t, "methods with a row", len(called), len(access))
}

// godbus puts every exported method of these types on the bus, whether or not it is described.
func TestEveryExportedMethodHasARow(t *testing.T) {
	sources, err := filepath.Glob("../*/*.go")
	testenv.Must(t, err)
	interfaces, found := map[string]string{"methods": "Keyprint1", "device": "Device", "manager": "Manager", "properties": "Properties"}, 0
	for _, file := range sources {
		for _, f := range regexp.MustCompile(`(?m)^func \(\w+ (methods|device|manager|properties)\) ([A-Z]\w*)`).FindAllSubmatch(testenv.Read(t, file), -1) {
			row := interfaces[string(f[1])] + "." + string(f[2])
			testenv.Equal(t, row+" has a row", access[row] != outcomes{}, true)
			found++
		}
	}
	testenv.Equal(t, "methods, less those that no type of ours has", found, len(access)-3)
}
