// Command opens runs a command, and then says whether anything opened a file meanwhile.
// Usage: opens FILE COMMAND...
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

func main() {
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "opens:", err)
		os.Exit(1)
	}
}

func run(file string, command []string) error {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return err
	}
	if _, err := unix.InotifyAddWatch(fd, file, unix.IN_OPEN); err != nil {
		return err
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	switch _, err := unix.Read(fd, make([]byte, 4096)); {
	case err == nil:
		fmt.Println(file, "was opened")
	case errors.Is(err, unix.EAGAIN):
		fmt.Println(file, "was left alone")
	default:
		return err
	}
	return nil
}
