package boot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// scrub stops a process, zeroes its memory and kills it. The kernel does not
// erase the pages of a process that ends, and the next root could read them.
func scrub(pid int) error {
	if err := unix.Kill(pid, unix.SIGSTOP); err != nil {
		return unlessGone(err)
	}
	awaitState(pid, "TZX")
	err := zero(pid)
	err = errors.Join(unlessGone(err), unlessGone(unix.Kill(pid, unix.SIGKILL)))
	awaitState(pid, "ZX")
	return err
}

// unlessGone allows for the warden and `close` scrubbing at once. Neither kills before it has zeroed.
func unlessGone(err error) error {
	if errors.Is(err, unix.ESRCH) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// awaitState waits until each thread is in one of those states of proc(5). One
// that is stuck in a driver runs none of our code, so the wait may be given up.
func awaitState(pid int, states string) {
	reached := func() bool {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid)) // the pattern is valid
		for _, path := range threads {
			status, _ := os.ReadFile(path) // the thread may have ended
			if _, state, ok := strings.Cut(string(status), "\nState:\t"); ok && !strings.Contains(states, state[:1]) {
				return false
			}
		}
		return true
	}
	for start := time.Now(); !reached() && time.Since(start) < stopLimit; {
		time.Sleep(time.Millisecond)
	}
}

// zero overwrites the writable private memory of a stopped process.
func zero(pid int) error {
	dir := fmt.Sprintf("/proc/%d/", pid)
	maps, err := os.ReadFile(dir + "maps")
	if err != nil {
		return err
	}
	pagemap, err := os.Open(dir + "pagemap")
	if err != nil {
		return err
	}
	defer pagemap.Close()
	memory, err := os.OpenFile(dir+"mem", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer memory.Close()

	var first error
	for line := range strings.Lines(string(maps)) {
		var start, end uint64
		var access string
		_, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &access)
		if err == nil && access[1] == 'w' && access[3] == 'p' {
			err = zeroPages(memory, pagemap, int64(start), int64(end))
		}
		if first == nil {
			first = err
		}
	}
	if now, _ := os.ReadFile(dir + "maps"); len(now) == 0 {
		return nil // the other scrubber has finished
	}
	return first
}

// zeroPages skips pages that were never touched: most of the address space, which a write would allocate.
func zeroPages(memory, pagemap *os.File, start, end int64) error {
	// From the kernel's Documentation/admin-guide/mm/pagemap.rst.
	const entrySize, presentOrSwapped = 8, 3 << 62
	const batch = 512 // pages

	page := int64(os.Getpagesize())
	entries := make([]byte, batch*entrySize)
	var zeros []byte
	for ; start < end; start += batch * page {
		pages := min(batch, (end-start)/page)
		if _, err := pagemap.ReadAt(entries[:pages*entrySize], start/page*entrySize); err != nil {
			return err
		}
		for from, to := int64(0), int64(0); from < pages; from = to + 1 {
			for to = from; to < pages && binary.NativeEndian.Uint64(entries[to*entrySize:])&presentOrSwapped != 0; {
				to++
			}
			if size := (to - from) * page; size > int64(len(zeros)) {
				zeros = make([]byte, size)
			}
			if _, err := memory.WriteAt(zeros[:(to-from)*page], start+from*page); err != nil {
				return err
			}
		}
	}
	return nil
}
