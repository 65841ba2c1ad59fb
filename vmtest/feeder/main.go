// Command feeder plays image files of one size into a v4l2loopback device, round
// and round until it is stopped. Under systemd it reports when frames flow.
package main

import (
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"image"
	"net"
	"os"

	"keyprint/internal/imagefile"
	"keyprint/sensors/pixels"
	"keyprint/vmtest/loopback"
)

func main() {
	device := flag.String("device", "/dev/video0", "the loopback `node`")
	format := flag.String("format", "YUYV", fmt.Sprint("one of ", loopback.Formats))
	flag.Parse()
	if err := run(*device, pixels.Format(binary.LittleEndian.Uint32([]byte(*format+"    "))), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "feeder:", err)
		os.Exit(1)
	}
}

func run(device string, format pixels.Format, files []string) error {
	if len(files) == 0 {
		return errors.New("name at least one image file")
	}
	var size image.Point
	frames := make([][]byte, len(files))
	for i, file := range files {
		img, err := imagefile.Read(file)
		if err != nil {
			return err
		}
		if i > 0 && img.Bounds().Size() != size {
			return fmt.Errorf("%s is not the size of %s", file, files[0])
		}
		size = img.Bounds().Size()
		if frames[i], err = loopback.Encode(img, format); err != nil {
			return err
		}
	}
	camera, err := loopback.Open(device, format, size)
	if err != nil {
		return err
	}
	defer camera.Close()
	// Only after a first frame can the device be captured from.
	if err := errors.Join(camera.Write(frames[0]), notifyReady()); err != nil {
		return err
	}
	return camera.Play(context.Background(), frames...)
}

func notifyReady() error {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Write([]byte("READY=1"))
	return err
}
