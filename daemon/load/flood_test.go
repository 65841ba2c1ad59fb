package load

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	godbus "github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"

	"keyprint/daemon/config"
	"keyprint/dbus"
	"keyprint/dbus/server"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
)

// A raw is a connection that sends messages encoded beforehand, so that the memory in use is the daemon's.
type raw struct {
	net.Conn
	replies chan *godbus.Message
}

// dialRaw connects as uid, which takes root unless it is the test's own.
func dialRaw(t *testing.T, r *rig.Rig, uid int) raw {
	socket, err := dialAs(uid, r.Dir.BusSocket())
	if errors.Is(err, unix.EPERM) {
		testenv.Skip(t, "only root can connect as another user")
	}
	testenv.Must(t, err)
	conn, err := godbus.NewConn(socket)
	testenv.Must(t, err)
	// Closing conn itself would close the replies under godbus's reader, which then panics.
	t.Cleanup(func() { socket.Close() })
	testenv.Must(t, conn.Auth([]godbus.Auth{godbus.AuthExternal(strconv.Itoa(uid))}))
	testenv.Must(t, conn.Hello())
	c := raw{socket, make(chan *godbus.Message, 1024)}
	conn.Eavesdrop(c.replies)
	return c
}

// dialAs changes the uid of one thread alone, which the syscall package would not.
func dialAs(uid int, path string) (net.Conn, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const keep = ^uintptr(0)
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, keep, uintptr(uid), keep); errno != 0 {
		return nil, errno
	}
	_ = unix.Setfsuid(os.Getuid()) // dialling fails without it
	socket, err := net.Dial("unix", path)
	if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, keep, uintptr(os.Getuid()), keep); errno != 0 {
		panic(errno)
	}
	return socket, err
}

func encode(t *testing.T, serial uint32, flags godbus.Flags, method string, args ...any) []byte {
	return encodeTo(t, dbus.Name, godbus.TypeMethodCall, serial, flags, method, args...)
}

func encodeTo(t *testing.T, to string, kind godbus.Type, serial uint32, flags godbus.Flags, method string, args ...any) []byte {
	var wire bytes.Buffer
	m := godbus.Message{Type: kind, Flags: flags, Body: args, Headers: map[godbus.HeaderField]godbus.Variant{
		godbus.FieldDestination: godbus.MakeVariant(to),
		godbus.FieldPath:        godbus.MakeVariant(godbus.ObjectPath(dbus.Path)),
		godbus.FieldInterface:   godbus.MakeVariant(dbus.Name),
		godbus.FieldMember:      godbus.MakeVariant(method),
		godbus.FieldSignature:   godbus.MakeVariant(godbus.SignatureOf(args...)),
	}}
	testenv.Must(t, m.EncodeTo(&wire, binary.LittleEndian))
	binary.LittleEndian.PutUint32(wire.Bytes()[8:], serial)
	return wire.Bytes()
}

func (c raw) send(t *testing.T, wire []byte) {
	_, err := c.Write(wire)
	testenv.Must(t, err)
}

// refusal returns the kind and the text of the next answer, or nothing for a success.
func (c raw) refusal() string {
	for m := range c.replies {
		if name, ok := m.Headers[godbus.FieldErrorName].Value().(string); ok {
			return fmt.Sprintf("%s: %s", strings.TrimPrefix(name, dbus.ErrorPrefix), m.Body[0])
		}
		if m.Type == godbus.TypeMethodReply {
			break
		}
	}
	return ""
}

// allocated returns the bytes that f made the process ask for, which bounds its peak.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestStressAHugeArgumentIsRefusedUndecoded(t *testing.T) {
	r := rig.New(t)
	testenv.Write(t, r.Dir.In("bus.d/limits.conf"), `<busconfig><limit name="max_message_size">134217728</limit></busconfig>`)
	r.Serve()
	c, huge := dialRaw(t, r, os.Geteuid()), encode(t, 100, 0, "List", strings.Repeat("x", testenv.Times(20, 100)<<20))
	used := allocated(func() {
		c.send(t, huge)
		testenv.Equal(t, "answer", c.refusal(), "Invalid: the request is larger than 256 KB")
	})
	if t.Log(used, "bytes were allocated"); used > 1<<20 {
		t.Fatal("that is too many")
	}
	c.send(t, encode(t, 101, 0, "List", ""))
	testenv.Equal(t, "the next answer", c.refusal(), "")
}

func TestStressAFloodUsesUpOnlyItsOwnAllowance(t *testing.T) {
	r := rig.New(t)
	r.EnrolPalm("", 1)
	r.Palm.Hold()
	r.Serve()
	flooder, bystander := dialRaw(t, r, int(caller(t, hog).UID)), dialRaw(t, r, int(caller(t, victim).UID))
	list := encode(t, 100, 0, "List", "")
	flooder.send(t, list)
	testenv.Equal(t, "the first answer", flooder.refusal(), "")
	flood := bytes.Repeat(encode(t, 101, godbus.FlagNoReplyExpected, "List", ""), testenv.Times(20_000, 500_000))
	before, peak := measure(t, r), 0

	done := make(chan string)
	go func() {
		_, _ = flooder.Write(append(flood, list...)) // a failure shows as no answer
		done <- flooder.refusal()
	}()
	bystander.send(t, list)
	testenv.Equal(t, "another user's answer", bystander.refusal(), "")
	v, err := verify(t, r, "", r.Palm, rig.Probe(1), true)
	testenv.Must(t, err)
	testenv.Equal(t, "root's attempt matched", v.Matched, true)
	for flooding := true; flooding; {
		select {
		case <-done:
			flooding = false
		case <-time.After(time.Millisecond):
			peak = max(peak, runtime.NumGoroutine()-before.goroutines)
		}
	}
	if t.Log("at most", peak, "more goroutines"); peak > 4*server.MaxBurst {
		t.Fatal("that is too many")
	}

	// A new connection brings no new allowance.
	again, refused := dialRaw(t, r, int(caller(t, hog).UID)), 0
	again.send(t, list)
	again.refusal()
	again.send(t, bytes.Repeat(encode(t, 102, godbus.FlagNoReplyExpected, "Cancel"), server.MaxBurst))
	for i := range uint32(50) {
		again.send(t, encode(t, 200+i, 0, "Cancel"))
	}
	for range 50 {
		if strings.Contains(again.refusal(), "asking too often") {
			refused++
		}
	}
	testenv.Equal(t, "some were refused", refused > 0, true)
}

func TestAUserHasOnlySoManyCallsInProgress(t *testing.T) {
	r, release := rig.New(t), make(chan struct{})
	var waiting atomic.Int64
	r.Sensors = func(config.Config) ([]sensors.Sensor, error) {
		waiting.Add(1)
		<-release
		return nil, nil
	}
	r.Serve()
	defer close(release)
	user, root := dialRaw(t, r, int(caller(t, hog).UID)), dialRaw(t, r, os.Geteuid())
	for _, c := range []raw{user, root} {
		for i := range uint32(server.MaxCalls) {
			before := waiting.Load()
			c.send(t, encode(t, 100+i, 0, "Check", ""))
			testenv.Eventually(t, "the call began", func() bool { return waiting.Load() > before })
		}
		c.send(t, encode(t, 999, 0, "List", ""))
	}
	testenv.Equal(t, "the user's next answer", user.refusal(), "Busy: a user may have 32 calls in progress")
	testenv.Equal(t, "root's", root.refusal(), "")
}

func TestDescriptorsCannotBeLeftWithTheDaemon(t *testing.T) {
	r := rig.New(t)
	r.Serve()
	daemon, before := r.Connect().Object(dbus.Name, dbus.Path), measure(t, r)
	for range 10 {
		testenv.Says(t, daemon.Call(dbus.Name+".List", 0, godbus.UnixFD(os.Stderr.Fd())).Err, "")
	}
	testenv.Equal(t, "descriptors", measure(t, r).descriptors, before.descriptors)
}
