package fprint_test

import (
	"encoding/xml"
	"fmt"
	"image"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/godbus/dbus/v5/introspect"

	"keyprint/daemon/config"
	"keyprint/dbus/fprint"
	"keyprint/internal/api"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
)

func TestTheInterfacesAreFprintds(t *testing.T) {
	c := start(t).client()
	members := func(text, name string) string {
		var node introspect.Node
		testenv.Must(t, xml.Unmarshal([]byte(regexp.MustCompile(`&[A-Z_]+;`).ReplaceAllString(text, "")), &node))
		iface := node.Interfaces[slices.IndexFunc(node.Interfaces, func(i introspect.Interface) bool { return i.Name == name })]
		var all []string
		for _, m := range iface.Methods {
			all = append(all, fmt.Sprint("method ", m.Name, m.Args))
		}
		for _, s := range iface.Signals {
			all = append(all, fmt.Sprint("signal ", s.Name, s.Args))
		}
		for _, p := range iface.Properties {
			value, err := c.device().GetProperty(name + "." + p.Name)
			testenv.Must(t, err)
			testenv.Equal(t, "the type of "+p.Name, value.Signature().String(), p.Type)
			all = append(all, fmt.Sprint("property ", p.Name, p.Type, p.Access))
		}
		return strings.Join(slices.Sorted(slices.Values(all)), "\n")
	}
	for name, path := range map[string]dbus.ObjectPath{fprint.Manager: fprint.ManagerPath, fprint.Device: device0} {
		var ours string
		testenv.Must(t, c.Object(fprint.Name, path).Call("org.freedesktop.DBus.Introspectable.Introspect", 0).Store(&ours))
		testenv.Equal(t, name, members(ours, name), members(string(testenv.Read(t, "/usr/share/dbus-1/interfaces/"+name+".xml")), name))
	}
	var objects map[dbus.ObjectPath]map[string]map[string]dbus.Variant
	testenv.Must(t, c.Object(fprint.Name, "/net/reactivated/Fprint").Call("org.freedesktop.DBus.ObjectManager.GetManagedObjects", 0).Store(&objects))
	testenv.Equal(t, "scan type", objects[device0][fprint.Device]["scan-type"].Value(), any("press"))
}

func TestCallsOutOfTurn(t *testing.T) {
	m := start(t)
	c := m.client()
	for _, method := range []string{"Release", "VerifyStop", "EnrollStop", "DeleteEnrolledFingers2"} {
		c.call("ClaimDevice", method)
	}
	for _, method := range []string{"VerifyStart", "EnrollStart", "DeleteEnrolledFinger"} {
		c.call("ClaimDevice", method, index)
	}
	c.call("NoEnrolledPrints", "ListEnrolledFingers", "")
	c.call("NoEnrolledPrints", "DeleteEnrolledFingers", "")
	c.call("", "Claim", "")
	c.call("AlreadyInUse", "Claim", "")
	c.call("NoEnrolledPrints", "VerifyStart", "any")
	c.call("NoEnrolledPrints", "DeleteEnrolledFinger", index)
	c.call("InvalidFingername", "VerifyStart", "nose")
	for _, name := range []string{"any", "", "../1"} {
		c.call("InvalidFingername", "EnrollStart", name)
		c.call("InvalidFingername", "DeleteEnrolledFinger", name)
	}
	c.call("NoActionInProgress", "VerifyStop")
	c.call("NoActionInProgress", "EnrollStop")
	c.ended(c.Object(fprint.Name, device0+"7").Call(fprint.Device+".Claim", 0, ""), "NoSuchDevice")
	testenv.Equal(t, "sensor starts", m.Finger.Opens(), 0)

	c.call("", "EnrollStart", index)
	m.awaitReader(true)
	c.call("AlreadyInUse", "EnrollStart", index)
	c.call("AlreadyInUse", "VerifyStart", "any")
	c.call("NoActionInProgress", "VerifyStop")
	c.call("", "Release")
	testenv.Equal(t, "the reader runs after Release", m.Finger.Running(), false)
	c.call("NoEnrolledPrints", "ListEnrolledFingers", "")
}

func TestEnrolmentsAreSharedWithKeyprint(t *testing.T) {
	m := start(t, withFinger)
	c := m.claim("")
	testenv.Equal(t, "fingers", c.list(), index)

	c.call("", "EnrollStart", "left-thumb")
	m.Finger.Show(sensors.Frame{Image: image.NewGray(image.Rect(0, 0, 320, 400))})
	for _, img := range prints(other, 12) {
		m.Finger.Show(sensors.Frame{Image: img})
	}
	heard := c.statuses()
	stages, err := c.device().GetProperty(fprint.Device + ".num-enroll-stages")
	testenv.Must(t, err)
	testenv.Equal(t, "stages in "+heard, any(int32(strings.Count(heard, "enroll-stage-passed")+1)), stages.Value())
	testenv.Equal(t, "the ends of "+heard, strings.HasPrefix(heard, "enroll-retry-scan") && strings.HasSuffix(heard, "enroll-completed"), true)
	c.call("", "EnrollStop")
	testenv.Equal(t, "fingers", c.list(), "left-thumb "+index)

	m.Finger.Hold()
	m.touch(other)
	verdict, err := m.Verify(t.Context(), rig.Root(), api.Request{Service: "sudo", Timeout: api.MaxTimeout})
	testenv.Must(t, err)
	testenv.Equal(t, "keyprint's own verdict", verdict.Enrolment, "finger.left-thumb")
	m.verify(c, "any", own, "verify-match")
	m.verify(c, index, other, "verify-no-match")
	m.verify(c, "left-thumb", other, "verify-match")

	c.call("", "DeleteEnrolledFinger", index)
	m.verify(c, "any", own, "verify-no-match")
	c.call("", "DeleteEnrolledFingers2")
	c.call("NoEnrolledPrints", "ListEnrolledFingers", "")
}

func TestASmallReadersTouchesAreSpreadOverTheStages(t *testing.T) {
	m := start(t)
	c := m.claim("")
	c.call("", "EnrollStart", index)
	for range 4 {
		for _, img := range prints(own, 5) {
			m.Finger.Show(sensors.Frame{Image: img.(*image.Gray).SubImage(image.Rect(64, 104, 256, 296)), DPI: synth.FingerDPI})
		}
	}
	heard := c.statuses()
	testenv.Equal(t, "stages in "+heard, strings.Count(heard, "enroll-stage-passed"), 5)
	testenv.Equal(t, "further touches in "+heard, strings.Count(heard, "enroll-retry-scan") >= 5 && strings.HasSuffix(heard, "enroll-completed"), true)
}

func TestOnlyTheClaimantHearsAndOnlyAfterTheReply(t *testing.T) {
	m := start(t, withFinger)
	c, idle, unclaimed := m.claim(""), m.claim(""), m.client()
	m.Finger.Show(sensors.Frame{Image: image.NewGray(image.Rect(0, 0, 320, 400))})
	m.touch(own)
	reply := c.call("", "VerifyStart", "any").ResponseSequence
	idle.call("NoActionInProgress", "VerifyStop")
	var heard []string
	for !slices.Contains(heard, "[verify-match true]") {
		if signal := <-c.signals; signal.Path == device0 {
			testenv.Equal(t, signal.Name+" comes after the reply", signal.Sequence > reply, true)
			heard = append(heard, regexp.MustCompile(`^\[\S+ map\[(.*)\] \[\]\]$`).ReplaceAllString(fmt.Sprint(signal.Body), "$1"))
		}
	}
	const touch = " finger-present:true finger-present:false "
	testenv.Equal(t, "signals", strings.Join(heard, " "),
		"[any] finger-needed:true"+touch+"[verify-retry-scan false] finger-needed:false"+touch+"[verify-match true]")
	idle.heardNothing()
	unclaimed.heardNothing()
}

func TestPoorTouchesEndAVerificationAndAreNoFailure(t *testing.T) {
	m := start(t, withFinger)
	c := m.claim("")
	c.call("", "VerifyStart", "any")
	for range 10 {
		m.Finger.Show(sensors.Frame{Image: image.NewGray(image.Rect(0, 0, 320, 400))})
	}
	c.hears(strings.Repeat("verify-retry-scan ", 9) + "verify-no-match")
	m.failures("0")
}

func TestAPalmNeverAnswers(t *testing.T) {
	m := start(t)
	m.EnrolPalm("", 1)
	c, opens := m.claim(""), m.Palm.Opens()
	m.Palm.Feed(rig.Probe(1))
	c.call("NoEnrolledPrints", "ListEnrolledFingers", "")
	c.call("NoEnrolledPrints", "VerifyStart", "any")
	withFinger(m)
	m.verify(c, "any", stranger, "verify-no-match")
	c.call("", "DeleteEnrolledFingers", "")
	testenv.Equal(t, "starts of the palm's sensor", m.Palm.Opens(), opens)
	m.Expect("", 1, true)
}

func TestWithNoReaderOnlyTheShellGetsADevice(t *testing.T) {
	m := start(t, func(m machine) {
		m.Sensors = func(config.Config) ([]sensors.Sensor, error) { return []sensors.Sensor{m.Palm, m.Camera}, nil }
		m.EnrolPalm("", 1)
	})
	c := m.client()
	var devices []dbus.ObjectPath
	testenv.Must(t, c.Object(fprint.Name, fprint.ManagerPath).Call(fprint.Manager+".GetDevices", 0).Store(&devices))
	testenv.Equal(t, "devices", len(devices), 0)
	c.ended(c.Object(fprint.Name, fprint.ManagerPath).Call(fprint.Manager+".GetDefaultDevice", 0), "NoSuchDevice")

	send, err := exec.LookPath("dbus-send")
	testenv.Must(t, err)
	testenv.Must(t, os.Symlink(send, m.Dir.In("gnome-shell")))
	out, err := exec.Command(m.Dir.In("gnome-shell"), "--bus="+m.Dir.Bus(), "--print-reply=literal", "--dest="+fprint.Name,
		string(fprint.ManagerPath), fprint.Manager+".GetDefaultDevice").CombinedOutput()
	testenv.Must(t, err)
	standIn := c.Object(fprint.Name, dbus.ObjectPath(strings.TrimSpace(string(out))))
	scan, err := standIn.GetProperty(fprint.Device + ".scan-type")
	testenv.Must(t, err)
	testenv.Equal(t, "scan type", scan.Value(), any("press"))
	c.ended(standIn.Call(fprint.Device+".Claim", 0, ""), "NoSuchDevice")
	c.ended(standIn.Call(fprint.Device+".VerifyStart", 0, "any"), "ClaimDevice")
	c.ended(standIn.Call(fprint.Device+".ListEnrolledFingers", 0, ""), "NoEnrolledPrints")
}
