// Package guest boots the image that scripts/guest.sh builds, in QEMU with UEFI
// firmware and a TPM, for tests that need a whole system. A guest has no
// network, and whatever it writes ends with the test.
package guest

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"keyprint/internal/child"
	"keyprint/internal/testenv"
)

const (
	firmware     = "/usr/share/OVMF/OVMF_CODE_4M.fd"
	firmwareVars = "/usr/share/OVMF/OVMF_VARS_4M.fd"
	// limit only keeps a broken test from hanging, even under emulation.
	limit = 10 * time.Minute
)

// A Guest is one computer. Its disk, firmware variables and TPM last from one
// boot to the next. Its methods end the test if they fail.
type Guest struct {
	// Console is the serial port of the latest boot, which has a login prompt.
	Console *Console

	tb        testing.TB
	dir       string
	qemu, tpm *child.Server
	agent     *agent
}

// Boot makes a new guest and waits until its services have started.
func Boot(tb testing.TB) *Guest {
	tb.Helper()
	g := New(tb)
	g.PowerOn()
	g.WaitReady()
	return g
}

// New makes a guest that is switched off.
func New(tb testing.TB) *Guest {
	tb.Helper()
	image := filepath.Join(testenv.Root(), "build", "vm", "disk.img")
	if _, err := os.Stat(image); err != nil {
		tb.Fatalf("%v: run scripts/guest.sh", err)
	}
	return NewFrom(tb, image)
}

// NewFrom is New with another disk image, which it leaves unchanged.
func NewFrom(tb testing.TB, image string) *Guest {
	tb.Helper()
	g := &Guest{tb: tb, dir: testenv.Dir(tb)}
	g.host("qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", image, "disk.qcow2")
	g.host("cp", firmwareVars, "vars.fd")
	g.host("mkdir", "tpm", "share")
	tb.Cleanup(func() {
		g.CutPower()
		if tb.Failed() && g.Console != nil {
			tb.Logf("the console ended with:\n%s", g.Console.tail())
		}
	})
	return g
}

func (g *Guest) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = g.dir
	return cmd
}

func (g *Guest) host(name string, args ...string) {
	g.tb.Helper()
	if out, err := g.command(name, args...).CombinedOutput(); err != nil {
		g.tb.Fatalf("%s: %v\n%s", name, err, out)
	}
}

// PowerOn starts a boot and does not wait for it, so that a test can answer
// the console. Arguments are passed on to QEMU, for another disk, say.
func (g *Guest) PowerOn(qemuArgs ...string) {
	g.tb.Helper()
	var err error
	g.tpm, err = child.Start(g.tb.Context(), g.command("swtpm", "socket", "--tpm2", "--tpmstate", "dir=tpm",
		"--ctrl", "type=unixio,path=tpm.sock"), filepath.Join(g.dir, "tpm.sock"))
	testenv.Must(g.tb, err)

	// QEMU connects to the console, so that none of its output is missed.
	serial, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(g.dir, "console.sock")})
	testenv.Must(g.tb, err)
	defer serial.Close()
	args := strings.Fields(`-machine q35 -m 2048 -smp 2 -nodefaults -nic none -display none -device VGA -no-reboot
		-drive if=pflash,format=raw,readonly=on,file=` + firmware + ` -drive if=pflash,format=raw,file=vars.fd
		-drive if=none,id=disk,file=disk.qcow2,cache=unsafe -device virtio-blk-pci,drive=disk,bootindex=0
		-chardev socket,id=tpm,path=tpm.sock -tpmdev emulator,id=tpm,chardev=tpm -device tpm-tis,tpmdev=tpm
		-device virtio-rng-pci -serial unix:console.sock -monitor unix:monitor.sock,server=on,wait=off
		-virtfs local,path=share,mount_tag=share,security_model=none,readonly=on
		-chardev socket,id=agent,path=agent.sock,server=on,wait=off
		-device virtio-serial -device virtserialport,chardev=agent,name=org.qemu.guest_agent.0`)
	accelerator := []string{"-accel", "tcg", "-cpu", "max"}
	if KVM() {
		accelerator = []string{"-accel", "kvm", "-cpu", "host"}
	}
	qemu := g.command("qemu-system-x86_64", append(append(args, accelerator...), qemuArgs...)...)
	g.qemu, err = child.Start(g.tb.Context(), qemu, filepath.Join(g.dir, "monitor.sock"))
	testenv.Must(g.tb, err)
	testenv.Must(g.tb, serial.SetDeadline(time.Now().Add(time.Minute)))
	conn, err := serial.Accept()
	testenv.Must(g.tb, err)
	g.Console = newConsole(g.tb, conn)
}

// WaitReady waits until the guest's services have started and it takes commands.
func (g *Guest) WaitReady() {
	g.tb.Helper()
	var err error
	g.agent, err = dialAgent(filepath.Join(g.dir, "agent.sock"))
	testenv.Must(g.tb, err)
	// The status is a failure if any unit failed, which some tests intend.
	g.Try("systemctl is-system-running --wait")
}

// Shutdown switches the guest off in good order.
func (g *Guest) Shutdown() {
	g.tb.Helper()
	testenv.Must(g.tb, g.agent.send("guest-exec", shell("systemctl poweroff")))
	g.Console.waitClosed()
	g.CutPower()
}

// Reboot shuts down, boots and waits.
func (g *Guest) Reboot() {
	g.tb.Helper()
	g.Shutdown()
	g.PowerOn()
	g.WaitReady()
}

// CutPower stops the guest with no warning.
func (g *Guest) CutPower() {
	for _, server := range []*child.Server{g.qemu, g.tpm} {
		if server != nil {
			server.Stop()
		}
	}
	if g.agent != nil {
		g.agent.conn.Close()
	}
	g.qemu, g.tpm, g.agent = nil, nil, nil
}

// KVM reports whether guests run at full speed. KEYPRINT_NO_KVM forces emulation.
func KVM() bool { return os.Getenv("KEYPRINT_NO_KVM") == "" && kvmWorks() }

// Under some hypervisors /dev/kvm opens but runs nothing, so the firmware is tried on it.
var kvmWorks = sync.OnceValue(func() bool {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "qemu-system-x86_64", strings.Fields(`-machine q35 -accel kvm -cpu host
		-nodefaults -nic none -display none -serial stdio
		-drive if=pflash,format=raw,readonly=on,file=`+firmware+` -drive if=pflash,format=raw,snapshot=on,file=`+firmwareVars)...)
	serial, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return false
	}
	n, _ := serial.Read(make([]byte, 1))
	cancel()
	_ = cmd.Wait() // it was killed
	return n > 0
})
