package boot

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"keyprint/internal/testenv"
)

// holds searches all of a process's memory.
func holds(tb testing.TB, pid int, text string) bool {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", pid))
	testenv.Must(tb, err)
	defer memory.Close()
	for line := range strings.Lines(string(testenv.Read(tb, fmt.Sprintf("/proc/%d/maps", pid)))) {
		var start, end uint64
		_, err := fmt.Sscanf(line, "%x-%x", &start, &end)
		testenv.Must(tb, err)
		data := make([]byte, end-start)
		n, _ := memory.ReadAt(data, int64(start)) // the kernel's own pages cannot be read
		if bytes.Contains(data[:n], []byte(text)) {
			return true
		}
	}
	return false
}

func TestScrubZeroesTheHeapAndTheStack(t *testing.T) {
	onHeap, onStack := rand.Text(), rand.Text()
	shell := exec.Command("sh", "-c", "read secret; echo; read never", onStack)
	input, err := shell.StdinPipe()
	testenv.Must(t, err)
	output, err := shell.StdoutPipe()
	testenv.Must(t, err)
	testenv.Must(t, shell.Start())
	defer func() { _ = shell.Process.Kill() }()
	fmt.Fprintln(input, onHeap)
	_, err = output.Read(make([]byte, 1))
	testenv.Must(t, err)

	pid := shell.Process.Pid
	testenv.Must(t, unix.Kill(pid, unix.SIGSTOP))
	awaitState(pid, "T")
	testenv.Equal(t, "both are there before", holds(t, pid, onHeap) && holds(t, pid, onStack), true)
	testenv.Must(t, zero(pid))
	testenv.Equal(t, "either is there after", holds(t, pid, onHeap) || holds(t, pid, onStack), false)

	testenv.Must(t, scrub(pid))
	testenv.Must(t, scrub(pid)) // as the slower of two scrubbers would
	testenv.Says(t, shell.Wait(), "killed")
}
