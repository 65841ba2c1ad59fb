package v4l2

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"keyprint/sensors/v4l2/videodev"
)

// A device is an open node. Tests put a fake driver behind it.
type device interface {
	videodev.Driver
	mmap(offset uint32, length int) ([]byte, error)
	munmap([]byte) error
	// wait returns when a frame may be ready, or with os.ErrDeadlineExceeded,
	// ctx's error or the device's.
	wait(ctx context.Context, limit time.Duration) error
	close() error
}

type kernelDevice struct{ videodev.FD }

func openDevice(path string) (device, error) {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return kernelDevice{videodev.FD(fd)}, nil
}

// The mapping is writable so that it can be erased.
func (d kernelDevice) mmap(offset uint32, length int) ([]byte, error) {
	return unix.Mmap(int(d.FD), int64(offset), length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func (kernelDevice) munmap(b []byte) error { return unix.Munmap(b) }

func (d kernelDevice) close() error { return unix.Close(int(d.FD)) }

func (d kernelDevice) wait(ctx context.Context, limit time.Duration) error {
	// Closing the pipe's other end wakes poll.
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC); err != nil {
		return err
	}
	defer unix.Close(pipe[0])
	wake := func() { _ = unix.Close(pipe[1]) }
	stop := context.AfterFunc(ctx, wake)
	defer func() {
		if stop() {
			wake()
		}
	}()
	fds := []unix.PollFd{{Fd: int32(d.FD), Events: unix.POLLIN}, {Fd: int32(pipe[0]), Events: unix.POLLIN}}
	timeout := unix.NsecToTimespec(max(limit, 0).Nanoseconds())
	n, err := unix.Ppoll(fds, &timeout, nil)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, unix.EINTR):
		return nil
	case err != nil:
		return err
	case n == 0:
		return os.ErrDeadlineExceeded
	case fds[0].Revents&unix.POLLHUP != 0:
		return unix.ENODEV
	case fds[0].Revents&unix.POLLERR != 0:
		return unix.EIO
	}
	return nil
}

func clock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // fails only for a clock that does not exist
	return time.Duration(now.Nano())
}

// timeAsleep returns how long the computer has been suspended since it booted.
func timeAsleep() time.Duration { return clock(unix.CLOCK_BOOTTIME) - clock(unix.CLOCK_MONOTONIC) }
