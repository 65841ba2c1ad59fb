package fprint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"keyprint/sensors"
)

// backlog is far more events than one order has.
const backlog = 256

// A device is a reader as one process knows it.
type device struct {
	info   sensors.Info
	index  uint32
	events chan packet
	// turn is full from an Open until the reader has closed.
	turn chan struct{}
}

// A process is one run of keyprint-reader. It lists the readers once.
type process struct {
	cmd    *exec.Cmd
	orders *os.File
	// world and slept are the Host's readings at the start.
	world string
	slept time.Duration

	listed  chan struct{} // closed once the next two are set
	devices []*device
	ignored error

	// life ends with the signal, which a driver that is stuck in the kernel may outlast.
	life context.Context
	kill context.CancelCauseFunc

	// The Host's lock guards these.
	users int
	idle  *time.Timer
}

func start(program string, env []string) (*process, error) {
	input, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	ctx, kill := context.WithCancelCause(context.Background())
	p := &process{cmd: exec.CommandContext(ctx, program), life: ctx, kill: kill, listed: make(chan struct{})}
	// Never nil, which would pass on the variables that make libfprint log its images.
	p.cmd.Env = append([]string{"GIO_USE_VFS=local"}, env...)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	p.cmd.Stdin, p.orders = input, orders
	events, err := p.cmd.StdoutPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		kill(err)
		orders.Close()
		return nil, fmt.Errorf("%w (%w)", ErrNoLibrary, err)
	}
	go p.run(events)
	return p, nil
}

// run ends with the process.
func (p *process) run(events io.Reader) {
	stall := time.AfterFunc(answerLimit, func() { p.kill(errStalled) })
	err := p.list(events)
	stall.Stop()
	for err == nil {
		err = p.dispatch(events)
	}
	if !errors.Is(err, io.EOF) {
		p.kill(errCrashed)
	}
	p.orders.Close()
	_ = p.cmd.Wait()          // it never ends well by itself
	const noSuchLibrary = 127 // from the dynamic loader
	if p.cmd.ProcessState.ExitCode() == noSuchLibrary {
		p.kill(ErrNoLibrary)
	}
	p.kill(errCrashed)
}

func (p *process) list(events io.Reader) error {
	for {
		event, err := readPacket(events)
		if err != nil {
			return err
		}
		switch event.Kind {
		case eventListed:
			close(p.listed)
			return nil
		case eventIgnored:
			p.ignored = explain(string(event.data))
		case eventFound:
			p.devices = append(p.devices, &device{describe(event), event.Reader, make(chan packet, backlog), make(chan struct{}, 1)})
		}
	}
}

// describe names a reader as libfprint does to tell whose a print is. The
// device's ID is a serial number for most chips, and 0 for other readers.
func describe(found packet) sensors.Info {
	driver, rest, _ := strings.Cut(string(found.data), "\x00")
	serial, name, _ := strings.Cut(rest, "\x00")
	info := sensors.Info{Kind: sensors.Finger, ID: idPrefix + driver + ":" + strings.ToValidUTF8(strings.TrimSpace(serial), "?"), Name: name, Swipe: found.Value&flagSwipe != 0}
	if found.Value&flagImages == 0 {
		info.OnChip, info.Stages, info.OnePrint = true, int(found.Value>>8), found.Value&flagIdentifies == 0
	}
	return info
}

func (p *process) dispatch(events io.Reader) error {
	event, err := readPacket(events)
	if err != nil {
		return err
	}
	if int(event.Reader) < len(p.devices) {
		select {
		case p.devices[event.Reader].events <- event:
			return nil
		default:
		}
	}
	clear(event.data)
	return errCrashed
}

// send needs no answer to a failure, which shows as the process's end.
func (p *process) send(order uint32, d *device, prints ...[]byte) {
	b := encodeOrder(order, d.index, prints)
	defer clear(b)
	_ = p.orders.SetWriteDeadline(time.Now().Add(closeLimit))
	if _, err := p.orders.Write(b); errors.Is(err, os.ErrDeadlineExceeded) {
		p.kill(errStalled)
	}
}

// incomplete reports whether libfprint passed a device over, which may work by now.
func (p *process) incomplete() bool {
	select {
	case <-p.listed:
		return p.ignored != nil
	default:
		return false
	}
}
