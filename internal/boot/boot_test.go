package boot

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport/linuxudstpm"

	"keyprint/internal/disk"
	"keyprint/internal/testenv"
	"keyprint/tpm/swtpm"
)

func TestAMatchAnswersThePromptWhenItComes(t *testing.T) {
	m := sealedMachine(t, "")
	testenv.Must(t, m.start(unplugged, unplugged, stranger, owner))
	m.hears("matched")
	m.checkOpens(m.ask().answer())
	testenv.Equal(t, "scrubbed", m.ends(), true)
	testenv.Equal(t, "failures are left", m.failed(), false)
	testenv.Equal(t, "hints about the sensor", strings.Count(m.console(), "waiting for the sensor"), 1)
	testenv.Equal(t, "failed attempts", strings.Count(m.console(), "no match"), 1)
	_, err := os.Stat(m.parent.file(answeredFile))
	testenv.Must(t, err)
}

func TestFailuresOutlastAReboot(t *testing.T) {
	m := sealedMachine(t, "")
	q := m.ask()
	testenv.Must(t, m.start(stranger))
	m.hears("no match")
	testenv.Must(t, m.parent.Close())
	testenv.Equal(t, "scrubbed", m.ends(), true)
	testenv.Equal(t, "failures are left", m.failed(), true)

	for _, palms := range [][]uint64{append(slices.Repeat([]uint64{stranger}, disk.MaxFailures-1), owner), {owner}} {
		m.reset()
		testenv.Must(t, m.start(palms...))
		testenv.Equal(t, "scrubbed", m.ends(), true)
		m.hears("too many failed attempts: type the passphrase\n")
		testenv.Equal(t, "failures are left", m.failed(), true)
	}
	q.checkUnanswered()
}

func TestTheDoorClosesWhenThereIsNothingToOpen(t *testing.T) {
	for says, change := range map[string]func(*machine) error{
		"no listed volume": func(m *machine) error { return os.RemoveAll(m.in("by-uuid")) },
		"no such file":     func(m *machine) error { return os.Remove(m.in("disks")) },
		"not a LUKS":       func(m *machine) error { return os.Truncate(string(m.volume), 100) },
		"no keyprint token": func(m *machine) error {
			return m.volume.Remove(m.tb.Context())
		},
		"has changed": func(m *machine) error {
			chip, err := linuxudstpm.Open(swtpm.Socket(m.in("tpm")))
			if err == nil {
				initramfs := tpm2.AuthHandle{Handle: 9, Auth: tpm2.PasswordAuth(nil)}
				_, err = tpm2.PCREvent{PCRHandle: initramfs, EventData: tpm2.TPM2BEvent{Buffer: []byte("other")}}.Execute(chip)
			}
			return err
		},
	} {
		t.Run(says, func(t *testing.T) {
			m := sealedMachine(t, "")
			testenv.Must(t, change(m))
			q := m.ask()
			testenv.Must(t, m.start(owner))
			m.ends()
			m.hears(says)
			q.checkUnanswered()
			testenv.Equal(t, "the PCRs are recorded", disk.ReadBoot(m.parent.StateFile) != nil, true)
		})
	}
}

func TestAfterAShellNothingOpensOrIsRecorded(t *testing.T) {
	m := sealedMachine(t, "")
	testenv.Must(t, m.parent.Close())
	m.checkDoorClosed()
	testenv.Must(t, m.start(owner))
	m.hears("PCR 15")
	testenv.Equal(t, "the recorded boot", disk.ReadBoot(m.parent.StateFile), nil)
}

func TestWithNoTPMTheBootGoesOn(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.powerOff()
	testenv.Must(t, os.RemoveAll(m.in("tpm")))
	testenv.Must(t, m.start())
	m.hears("no TPM 2.0 was found: type the passphrase")
	testenv.Must(t, m.parent.Close())
}

func TestTheDoorClosesWhateverBecomesOfTheAgent(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.Fault = "exit"
	testenv.Must(t, m.start())

	m.Fault, m.Limits.Hang = "hang", 100*time.Millisecond
	m.reset()
	testenv.Says(t, m.start(), "in time")
	testenv.Equal(t, "scrubbed", m.ends(), true)
}

func TestACrashedAgentIsScrubbed(t *testing.T) {
	m := sealedMachine(t, "")
	m.Fault = "crash"
	testenv.Must(t, m.start())
	testenv.Equal(t, "scrubbed", m.ends(), true)
}

func TestCloseScrubsAnAgentThatCannotEndItself(t *testing.T) {
	m := sealedMachine(t, "")
	testenv.Must(t, m.start())
	m.hears("palm")
	testenv.Must(t, m.agent.Process.Signal(syscall.SIGSTOP))
	testenv.Must(t, m.parent.Close())
	testenv.Equal(t, "the agent's pid", m.parent.agentPID(), 0)
	testenv.Equal(t, "scrubbed", m.ends(), true)
}

func TestTheAgentEndsOnceTheVolumeIsOpenOrTimeIsUp(t *testing.T) {
	m := sealedMachine(t, "")
	m.Limits.Window = 100 * time.Millisecond
	testenv.Must(t, m.start())
	testenv.Equal(t, "scrubbed", m.ends(), true)
	m.hears("nothing matched in time")

	m.Limits.Window = time.Minute
	m.reset()
	testenv.Must(t, m.start())
	m.hears("palm")
	testenv.Write(t, m.in("block/volume/holders/dm-0"), "")
	testenv.Equal(t, "scrubbed", m.ends(), true)
	testenv.Equal(t, "it asks for the passphrase", strings.Contains(m.console(), "passphrase"), false)
	testenv.Equal(t, "failures are left", m.failed(), false)
}

func TestThePIN(t *testing.T) {
	m := sealedMachine(t, "271828")
	q := m.ask()
	boot := func(user string) {
		m.reset()
		m.typesPIN(user)
		testenv.Must(t, m.start(owner))
		testenv.Equal(t, "scrubbed", m.ends(), true)
	}
	boot("echo 271828")
	m.checkOpens(q.answer())

	boot("echo " + testenv.Passphrase)
	testenv.Equal(t, "the answer after a wrong PIN", q.answer(), testenv.Passphrase)

	m.Limits.PIN = 100 * time.Millisecond
	for _, user := range []string{"echo", "exit 1", "exec sleep 600"} {
		boot(user)
		q.checkUnanswered()
		testenv.Equal(t, "the console", m.console(), "")
	}
}
