package v4l2

import (
	"os"
	"path/filepath"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/sensors"
	"keyprint/sensors/pixels"
	"keyprint/sensors/v4l2/videodev"
)

const port1, port2 = controller + "/usb1/1-1", controller + "/usb1/1-2"

func TestOrderAndKinds(t *testing.T) {
	b := newBench(t)
	const metadata, output = 0x800000, 0x2
	b.node("virtual", "video0", "Loop", offering(pixels.YUYV))
	b.node(b.usb(port1, "02"), "video1", "Webcam IR", offering(pixels.Grey))
	b.node(b.usb(port1, "00"), "video2", "Web\x1bcam", offering(pixels.MJPEG))
	b.node(b.usb(port1, "04"), "video3", "Webcam", &fake{caps: metadata | videodev.CapStreaming})
	b.node(b.usb(port1, "06"), "video4", "Webcam", &fake{caps: output | videodev.CapStreaming})
	testenv.Equal(t, "IDs", b.ids(Options{}), "usb-046d-0825-00-colour usb-046d-0825-02-ir virtual-loop-colour")

	list := b.all(Options{SetAside: map[string]sensors.Kind{"usb-046d-0825-02-ir": sensors.Vein}})
	testenv.Equal(t, "colour", list[0].Info(), sensors.Info{Kind: sensors.Camera, ID: "usb-046d-0825-00-colour", Name: "Web\ufffdcam"})
	testenv.Equal(t, "infrared", list[1].Info(), sensors.Info{Kind: sensors.Vein, ID: "usb-046d-0825-02-ir", Name: "Webcam IR", Infrared: true})
	_, err := b.list(Options{SetAside: map[string]sensors.Kind{"x": "ear"}})
	testenv.Says(t, err, `set aside for "ear"`)
}

func TestIdentity(t *testing.T) {
	id := func(port, video, serial string) string {
		b := newBench(t)
		b.node(b.usb(port, "00", "serial="+serial), video, "Webcam", offering(pixels.YUYV))
		return b.ids(Options{})
	}
	testenv.Equal(t, "ID", id(port1, "video0", "abc"), "usb-046d-0825-ba7816bf-00-colour")
	testenv.Equal(t, "ID on another port and number", id(port2, "video9", "abc"), id(port1, "video0", "abc"))
	testenv.Equal(t, "same ID for another serial", id(port1, "video0", "abd") == id(port1, "video0", "abc"), false)
}

func TestVirtualCameras(t *testing.T) {
	const realID = "usb-046d-0825-00-colour"
	for name, device := range map[string]func(*bench) string{
		"v4l2loopback": func(*bench) string { return "virtual" },
		"vivid":        func(b *bench) string { b.sys("platform/vivid.0", "subsystem->platform"); return "platform/vivid.0" },
		"USB over IP":  func(b *bench) string { return b.usb("platform/vhci_hcd.0/usb3/3-1", "00") },
	} {
		t.Run(name, func(t *testing.T) {
			b, f := newBench(t), offering(pixels.YUYV)
			b.sys("platform", "of_node->base")
			f.upcoming = []shot{{level: 99}}
			b.node(device(b), "video0", "usb-046d-0825-00", f)
			testenv.Says(t, b.all(Options{})[0].Probe(t.Context()), "is virtual", "set allow_virtual = true under [sensors] in the configuration")
			testenv.Equal(t, "ID", b.ids(Options{AllowVirtual: true}), "virtual-"+realID)
			testenv.Must(t, b.all(Options{AllowVirtual: true})[0].Probe(t.Context()))
		})
	}
}

func TestNumberTakenAfterListing(t *testing.T) {
	b := newBench(t)
	camera, impostor := b.webcam(offering(pixels.YUYV)), offering(pixels.YUYV)
	testenv.Must(t, os.RemoveAll(b.sys(port1)))
	b.node("virtual", "video0", "Webcam", impostor)
	_, err := camera.Open(t.Context())
	testenv.Is(t, err, errUnplugged)
	testenv.Equal(t, "closes", impostor.closed.Load(), impostor.opened.Load())
}

func TestRefusedCamerasAreListed(t *testing.T) {
	b := newBench(t)
	b.sys("pci0000:00/0000:00:05.0", "subsystem->pci", "driver->intel-ipu6", "vendor=0x8086", "device=0xa75d")
	b.node("pci0000:00/0000:00:05.0", "video0", "ISYS Capture 0", nil)
	b.node("pci0000:00/0000:00:05.0", "video1", "ISYS Capture 1", nil)
	b.node(b.usb(port1, "00"), "video2", "Encoder", offering('H'|'2'<<8|'6'<<16|'4'<<24))
	b.node(b.usb(port1, "02"), "video3", "Forbidden", nil)
	b.node(b.usb(port1, "04"), "video4", "Webcam", offering(pixels.Grey))
	b.sys("platform/soc/csi", "of_node->csi")
	b.node("platform/soc/csi", "video5", "CSI", &fake{caps: videodev.CapVideoCapture | videodev.CapStreaming | videodev.CapIOMC})
	testenv.Equal(t, "IDs", b.ids(Options{}), "usb-046d-0825-04-ir pci-8086-a75d-colour usb-046d-0825-00-colour usb-046d-0825-02-colour board-csi-colour")
	for i, says := range []string{"Intel IPU", "unsupported pixel format [H264]", "may not be opened", "no plain V4L2 frames"} {
		testenv.Says(t, b.all(Options{})[1+i].Probe(t.Context()), says)
	}
}

func TestListWakesACameraOnce(t *testing.T) {
	b, first := newBench(t), offering(pixels.YUYV)
	b.webcam(first)
	b.all(Options{})
	testenv.Equal(t, "opens", first.opened.Load(), 1)

	// Moving the folder aside keeps its inode from being used again.
	testenv.Must(t, os.Rename(b.sys(port1), filepath.Join(b.root, "unplugged")))
	testenv.Equal(t, "another camera in its place", b.webcam(offering(pixels.Grey)).Info().Infrared, true)
}

func TestModeChoice(t *testing.T) {
	const yuyv, mjpeg = pixels.YUYV, pixels.MJPEG
	for name, modes := range map[string][]mode{ // the last is the best
		"USB 2":       {at(yuyv, 640, 480, 30), at(yuyv, 1280, 720, 10), at(mjpeg, 1920, 1080, 30), at(mjpeg, 1280, 720, 60), at(mjpeg, 1280, 720, 15), at(mjpeg, 1280, 720, 30)},
		"USB 3":       {at(mjpeg, 1280, 720, 30), at(yuyv, 1280, 720, 30)},
		"no MJPEG":    {at(yuyv, 1280, 720, 10), at(yuyv, 640, 480, 30)},
		"no 720":      {at(mjpeg, 640, 480, 30), at(mjpeg, 3840, 2160, 30), at(mjpeg, 1920, 1080, 30)},
		"none decent": {at(yuyv, 160, 120, 30), at(yuyv, 640, 480, 10)},
		"grey too":    {at(pixels.Grey, 1280, 720, 30), at(yuyv, 640, 480, 30)},
	} {
		f := offering(0)
		f.modes = modes
		start(t, newBench(t).webcam(f))
		testenv.Equal(t, name, f.set, modes[len(modes)-1])
	}
}

func TestLid(t *testing.T) {
	for name, set := range map[string]func(b *bench, shut int){
		"ACPI": func(b *bench, shut int) {
			testenv.Write(t, filepath.Join(b.root, "proc/acpi/button/lid/LID0/state"), []string{"state:      open\n", "state:      closed\n"}[shut])
		},
		"switch": func(b *bench, shut int) {
			testenv.Write(t, filepath.Join(b.root, "sys/class/input/event3/device/capabilities/sw"), "3\n")
			b.devices["event3"] = &fake{switches: uint64(2 + shut)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.node(b.usb(port1, "00", "removable=fixed"), "video0", "Laptop", offering(pixels.YUYV))
			b.sys(port2, "subsystem->usb", "idVendor=0424", "removable=removable")
			b.node(b.usb(port2+"/1-2.1", "02", "removable=fixed"), "video1", "Monitor", offering(pixels.YUYV))
			list := b.all(Options{})
			monitor, laptop := list[0], list[1]
			set(b, 1)
			_, err := laptop.Open(t.Context())
			testenv.Is(t, err, errLid)
			start(t, monitor)
			set(b, 0)
			start(t, laptop)
		})
	}
}
