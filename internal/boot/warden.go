package boot

import (
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"
)

// Warden scrubs the agent as soon as a byte arrives on standard input.
func (s *System) Warden() error {
	// systemd sends this to the whole unit, and the agent then needs its warden.
	signal.Ignore(unix.SIGTERM)
	if n, _ := os.Stdin.Read(make([]byte, 1)); n == 0 {
		return nil
	}
	return s.scrubAgent()
}

// startWarden returns the function that ends this process, and never returns.
func (s *System) startWarden() (end func(), err error) {
	var fds [2]int
	if err := unix.Pipe2(fds[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	listen, alarm := os.NewFile(uintptr(fds[0]), "warden"), os.NewFile(uintptr(fds[1]), "warden")
	defer listen.Close()
	// A crash sounds the alarm too. Its traceback overfills a pipe of one page,
	// which keeps the process alive until it has been scrubbed.
	_, err = unix.FcntlInt(alarm.Fd(), unix.F_SETPIPE_SZ, 1)
	warden := s.Command("warden")
	warden.Stdin = listen
	if err := errors.Join(err, debug.SetCrashOutput(alarm, debug.CrashOptions{}), warden.Start()); err != nil {
		return nil, err
	}
	return func() {
		_, _ = alarm.Write([]byte{0}) // with no warden, Close does its work
		for {
			time.Sleep(time.Hour)
		}
	}, nil
}

// lock marks this process as the agent until it ends. Unlike a file with a pid in it, a lock cannot go stale.
func (s *System) lock() error {
	fd, err := unix.Open(s.file(lockFile), unix.O_CREAT|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	return unix.FcntlFlock(uintptr(fd), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
}

// agentPID returns 0 if none is running.
func (s *System) agentPID() int {
	file, err := os.Open(s.file(lockFile))
	if err != nil {
		return 0
	}
	defer file.Close()
	holder := unix.Flock_t{Type: unix.F_RDLCK}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &holder) != nil || holder.Type == unix.F_UNLCK {
		return 0
	}
	return int(holder.Pid)
}

func (s *System) scrubAgent() error {
	if pid := s.agentPID(); pid > 0 {
		return scrub(pid)
	}
	return nil
}
