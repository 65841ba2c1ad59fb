package v4l2

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A node is what sysfs says of one /dev/videoN. Reading it wakes nothing.
type node struct {
	instance
	name  string
	index int // among the nodes of one device
	// identity starts with the bus, which no device can choose.
	identity              string
	virtual, builtIn, ipu bool
}

// An instance is one node from plugging in to unplugging: sysfs gives its
// folder a new inode each time.
type instance struct {
	dir   string
	inode uint64
}

func instanceAt(dir string) instance {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) != nil {
		return instance{}
	}
	return instance{dir, stat.Ino}
}

func (i instance) present() bool { return instanceAt(i.dir) == i }

// nodes lists the video nodes under a root that has no symbolic links in its path.
func nodes(root string) []node {
	links, _ := filepath.Glob(filepath.Join(root, "sys/class/video4linux/video*"))
	var all []node
	for _, link := range links {
		// One that fails has just been unplugged.
		if dir, err := filepath.EvalSymlinks(link); err == nil {
			all = append(all, readNode(filepath.Join(root, "sys/devices"), dir))
		}
	}
	return all
}

var ipuDriver = regexp.MustCompile(`^(intel[-_]ipu|ipu3-|atomisp)`)

func readNode(devices, dir string) node {
	n := node{instance: instanceAt(dir), name: attribute(dir, "name"), virtual: true}
	n.index, _ = strconv.Atoi(attribute(dir, "index"))
	usbInterface := ""
	// The walk leaves out folders like devices/platform, which hold real and virtual alike.
	for up := filepath.Dir(dir); len(filepath.Dir(up)) > len(devices); up = filepath.Dir(up) {
		bus := linkName(up, "subsystem")
		// Hardware hangs from PCI or from something that the firmware describes.
		// v4l2loopback, akvcam, vivid, USB/IP and dummy_hcd do not.
		if bus == "pci" || linkName(up, "firmware_node") != "" || linkName(up, "of_node") != "" {
			n.virtual = false
		}
		n.ipu = n.ipu || ipuDriver.MatchString(linkName(up, "driver"))
		switch {
		case bus == "usb" && attribute(up, "idVendor") == "":
			if n.identity == "" {
				usbInterface = attribute(up, "bInterfaceNumber")
			}
		case bus == "usb" && n.identity == "":
			n.identity = join("usb", attribute(up, "idVendor"), attribute(up, "idProduct"), digest(attribute(up, "serial")), usbInterface)
			n.builtIn = attribute(up, "removable") == "fixed"
		case bus == "usb" && !strings.HasPrefix(filepath.Base(up), "usb"):
			// A monitor's camera is fixed too, but to a hub that is not.
			n.builtIn = n.builtIn && attribute(up, "removable") == "fixed"
		case bus == "pci" && n.identity == "":
			n.identity = join("pci", strings.TrimPrefix(attribute(up, "vendor"), "0x"), strings.TrimPrefix(attribute(up, "device"), "0x"))
			// Apple's FaceTime HD is the one laptop camera on PCI with plain frames.
			n.builtIn = linkName(up, "driver") == "facetimehd"
		}
	}
	switch {
	case n.virtual:
		n.identity, n.builtIn = join("virtual", slug(n.name)), false
	case n.identity == "":
		n.identity, n.builtIn = join("board", slug(n.name)), true
	}
	return n
}

func attribute(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name)) // most are optional
	return strings.TrimSpace(string(text))
}

func linkName(dir, name string) string {
	target, err := os.Readlink(filepath.Join(dir, name))
	if err != nil {
		return ""
	}
	return filepath.Base(target)
}

// digest makes a serial number short and typeable, whatever it holds.
func digest(serial string) string {
	if serial == "" {
		return ""
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(serial)))
}

func slug(name string) string {
	return join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })...)
}

// join puts hyphens between the parts that are not empty.
func join(parts ...string) string { return strings.Join(strings.Fields(strings.Join(parts, " ")), "-") }
