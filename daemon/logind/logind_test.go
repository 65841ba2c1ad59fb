package logind_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/godbus/dbus/v5"

	"keyprint/daemon/logind"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
)

type seat struct {
	ID   string
	Path dbus.ObjectPath
}

type listed struct {
	ID         string
	UID        uint32
	User, Seat string
	Path       dbus.ObjectPath
}

// Session n belongs to pid n. The answers have logind's own signatures.
var sessions = []struct {
	uid            uint32
	class, seat    string
	remote, active bool
	want           *logind.Session
	more           map[string]any
}{
	{1000, "user", "seat0", false, true, &logind.Session{Seated: true}, nil},
	{1000, "user", "seat0", false, false, &logind.Session{}, nil},
	{1000, "user", "", true, true, &logind.Session{Remote: true}, nil},
	{1001, "background", "", false, true, &logind.Session{}, nil}, // with no seat it is always "active"
	{1000, "manager", "", false, true, nil, nil},
	{1001, "user", "seat0", false, true, &logind.Session{}, map[string]any{"State": "closing"}},
	{1001, "user", "", false, true, &logind.Session{Remote: true}, map[string]any{"Service": "sshd"}},
	{1001, "user", "", false, true, &logind.Session{Remote: true}, map[string]any{"RemoteHost": "localhost"}},
	{1001, "user", "seat0", false, true, &logind.Session{Seated: true}, map[string]any{"RemoteHost": "localhost"}},
}

func TestClient(t *testing.T) {
	r := rig.New(t)
	testenv.Write(t, r.Dir.In("bus.d", "logind.conf"), `<busconfig><policy context="default">
		<allow own="org.freedesktop.login1"/><allow send_destination="org.freedesktop.login1"/></policy></busconfig>`)
	r.StartBus()
	client := logind.Client{Conn: r.Connect()}
	_, err := client.OfProcess(t.Context(), 1)
	testenv.Says(t, err, "cannot ask logind")

	conn := r.Connect()
	var list []listed
	for i, s := range sessions {
		list = append(list, listed{UID: s.uid, Path: dbus.ObjectPath(fmt.Sprint("/session/s", i))})
		testenv.Must(t, conn.ExportMethodTable(map[string]any{"GetAll": func(string) (map[string]any, *dbus.Error) {
			all := map[string]any{"Class": s.class, "Remote": s.remote, "Active": s.active, "Seat": seat{s.seat, "/"}, "State": "active", "Service": "login", "RemoteHost": ""}
			maps.Copy(all, s.more)
			return all, nil
		}}, list[i].Path, "org.freedesktop.DBus.Properties"))
	}
	testenv.Must(t, conn.ExportMethodTable(map[string]any{
		"ListSessions": func() ([]listed, *dbus.Error) { return list, nil },
		"GetSessionByPID": func(pid uint32) (dbus.ObjectPath, *dbus.Error) {
			if int(pid) >= len(list) {
				return "", dbus.NewError("org.freedesktop.login1.NoSessionForPID", nil)
			}
			return list[pid].Path, nil
		},
	}, "/org/freedesktop/login1", "org.freedesktop.login1.Manager"))
	_, err = conn.RequestName("org.freedesktop.login1", 0)
	testenv.Must(t, err)

	for pid, s := range sessions {
		got, err := client.OfProcess(t.Context(), uint32(pid))
		testenv.Must(t, err)
		testenv.Equal(t, fmt.Sprint("pid ", pid), fmt.Sprint(got), fmt.Sprint(s.want))
	}
	none, err := client.OfProcess(t.Context(), 99)
	testenv.Must(t, err)
	testenv.Equal(t, "a process with no session", none, nil)
	all, err := client.OfUser(t.Context(), 1000)
	testenv.Must(t, err)
	testenv.Equal(t, "sessions", fmt.Sprint(all), fmt.Sprint([]logind.Session{{Seated: true}, {}, {Remote: true}}))
}
