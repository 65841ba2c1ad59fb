// Package child runs the private servers of the sandbox and of tests, and
// makes sure that none outlives the program that started it.
package child

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os/exec"
	"syscall"
	"time"
)

const startLimit = 10 * time.Second

// A Server is a running process and its descendants.
type Server struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// firstWords keeps what a server says as it starts. It may go on talking for as long as it runs.
type firstWords []byte

func (w *firstWords) Write(p []byte) (int, error) {
	const limit = 4096
	*w = append(*w, p[:min(len(p), limit-len(*w))]...)
	return len(p), nil
}

// Start runs cmd and waits until it listens on a Unix socket.
func Start(ctx context.Context, cmd *exec.Cmd, socket string) (*Server, error) {
	var output firstWords
	if cmd.Stderr == nil {
		cmd.Stderr = &output
	}
	// Its own group keeps the terminal's Ctrl-C from it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w (make deps installs it)", err)
	}
	s := &Server{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Stop kills it, so its status says nothing
		close(s.exited)
	}()

	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	for {
		if conn, err := net.Dial("unix", socket); err == nil {
			return s, conn.Close()
		}
		select {
		case <-time.After(2 * time.Millisecond):
		case <-s.exited:
			return nil, fmt.Errorf("%s ended at once: %s", cmd.Path, bytes.TrimSpace(output))
		case <-ctx.Done():
			s.Stop()
			return nil, fmt.Errorf("%s did not start: %w", cmd.Path, ctx.Err())
		}
	}
}

// Stop kills the server and its descendants.
func (s *Server) Stop() {
	select {
	case <-s.exited:
	default:
		_ = syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL) // it may have just ended
		<-s.exited
	}
}
