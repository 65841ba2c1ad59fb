package boot

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"keyprint/internal/testenv"
)

// devices returns a folder, two devices in it and a link to the first, as udev makes.
func devices(t *testing.T) (dir, ours, theirs, link string) {
	dir = testenv.Dir(t)
	ours, theirs, link = filepath.Join(dir, "sda2"), filepath.Join(dir, "sdb1"), filepath.Join(dir, `my\x20root`)
	testenv.Write(t, ours, "")
	testenv.Write(t, theirs, "")
	testenv.Must(t, os.Symlink(ours, link))
	return dir, ours, theirs, link
}

func TestPassfifoAnswersOnlyThatVolume(t *testing.T) {
	dir, ours, theirs, link := devices(t)
	p := Passfifo{FIFO: filepath.Join(dir, "passfifo")}
	testenv.Equal(t, "answered with no FIFO", p.Answer(link, []byte("early")), false)
	testenv.Must(t, unix.Mkfifo(p.FIFO, 0o600))

	// cryptroot exports the source to the cryptsetup of a pipeline too, which reads no FIFO.
	bystander := exec.Command("sleep", "600")
	bystander.Env = []string{"CRYPTTAB_SOURCE=" + theirs}
	testenv.Must(t, bystander.Start())
	defer func() { _, _ = bystander.Process.Kill(), bystander.Wait() }()

	// Like askpass, it has the FIFO open before there is a writer.
	fifo, err := os.OpenFile(p.FIFO, os.O_RDONLY|unix.O_NONBLOCK, 0)
	testenv.Must(t, err)
	var got strings.Builder
	askpass := exec.Command("sh", "-c", "read go; cat <&3")
	askpass.Env, askpass.ExtraFiles, askpass.Stdout = []string{"CRYPTTAB_SOURCE=" + ours}, []*os.File{fifo}, &got
	input, err := askpass.StdinPipe()
	testenv.Must(t, err)
	testenv.Must(t, askpass.Start())
	defer input.Close()
	testenv.Must(t, fifo.Close())

	testenv.Eventually(t, "the answer", func() bool { return p.Answer(link, []byte("ours")) })
	testenv.Equal(t, "answered another volume", p.Answer(theirs, []byte("theirs")), false)
	testenv.Must(t, input.Close())
	testenv.Must(t, askpass.Wait())
	testenv.Equal(t, "what askpass read", got.String(), "ours")
	testenv.Equal(t, "answered once askpass has gone", p.Answer(link, []byte("late")), false)
}

func TestAskPasswordAnswersOnlyThatVolume(t *testing.T) {
	dir, ours, theirs, link := devices(t)
	p := AskPassword{Dir: dir}
	others := []question{ask(t, dir, "a", "cryptsetup:"+theirs), ask(t, dir, "b", "other:"+ours), ask(t, dir, "c", "")}
	testenv.Write(t, filepath.Join(dir, "ask.dead"), "[Ask]\nSocket="+dir+"/gone\nId=cryptsetup:"+ours+"\n")
	testenv.Equal(t, "answered", p.Answer(ours, []byte("early")), false)

	own := ask(t, dir, "z", "cryptsetup:"+strings.ReplaceAll(link, `\`, `\\`))
	testenv.Equal(t, "answered", p.Answer(ours, []byte("secret")), true)
	testenv.Equal(t, "the answer", own.answer(), "secret")
	for _, q := range others {
		q.checkUnanswered()
	}
}

func TestCloseDropsTheCachedPassphraseOnlyIfItIsOurs(t *testing.T) {
	m := newMachine(t)
	runtime.LockOSThread() // the keyring is this thread's, and ends with it
	if _, err := unix.AddKey("user", "cryptsetup", []byte("passphrase"), m.parent.Keyring); err != nil {
		t.Skip("no kernel keyring, as in a container:", err)
	}
	cached := func() bool {
		testenv.Must(t, m.parent.Close())
		_, err := unix.KeyctlSearch(m.parent.Keyring, "user", "cryptsetup", 0)
		return err == nil
	}
	testenv.Equal(t, "a typed passphrase is cached", cached(), true)
	testenv.Write(t, m.parent.file(answeredFile), "")
	testenv.Equal(t, "ours is cached", cached(), false)
	testenv.Equal(t, "ours is cached", cached(), false)
}
