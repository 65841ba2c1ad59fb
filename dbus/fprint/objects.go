package fprint

import (
	"cmp"
	_ "embed" // for the introspection data
	"errors"
	"path"
	"strings"

	"github.com/godbus/dbus/v5"

	"keyprint/internal/printable"
	"keyprint/sensors"
)

const (
	introspectable = "org.freedesktop.DBus.Introspectable"
	objectManager  = "org.freedesktop.DBus.ObjectManager"
	propertiesName = "org.freedesktop.DBus.Properties"
)

var (
	//go:embed root.xml
	rootXML string
	//go:embed manager.xml
	managerXML string
	//go:embed device.xml
	deviceXML string
)

func (s *service) export() error {
	describe := map[string]any{"Introspect": s.introspect}
	return errors.Join(
		s.conn.ExportMethodTable(map[string]any{"GetManagedObjects": s.managedObjects}, rootPath, objectManager),
		s.conn.ExportMethodTable(describe, rootPath, introspectable),
		s.conn.Export(manager{s}, ManagerPath, Manager),
		s.conn.Export(properties{s}, ManagerPath, propertiesName),
		s.conn.ExportMethodTable(describe, ManagerPath, introspectable),
		s.conn.ExportSubtree(device{s}, devicesPath, Device),
		s.conn.ExportSubtree(properties{s}, devicesPath, propertiesName),
		s.conn.ExportSubtreeMethodTable(describe, devicesPath, introspectable),
	)
}

func pathOf(call *dbus.Message) dbus.ObjectPath {
	at, _ := call.Headers[dbus.FieldPath].Value().(dbus.ObjectPath) // every call has one
	return at
}

func (s *service) introspect(call dbus.Message) (string, *dbus.Error) {
	switch pathOf(&call) {
	case rootPath:
		return rootXML, nil
	case ManagerPath:
		return managerXML, nil
	case devicesPath:
		paths, err := s.plugged()
		var nodes strings.Builder
		for _, at := range paths {
			nodes.WriteString(`<node name="` + path.Base(string(at)) + `"/>`)
		}
		return "<node>" + nodes.String() + "</node>", busError(err)
	}
	_, err := s.reader(pathOf(&call))
	return deviceXML, busError(err)
}

type values = map[string]dbus.Variant

func (s *service) managedObjects() (map[dbus.ObjectPath]map[string]values, *dbus.Error) {
	paths, err := s.plugged()
	objects := map[dbus.ObjectPath]map[string]values{}
	for _, at := range paths {
		all, _ := s.values(at) // it has just been listed
		objects[at] = map[string]values{Device: all}
	}
	return objects, busError(err)
}

func (s *service) values(at dbus.ObjectPath) (values, error) {
	reader, err := s.reader(at)
	needed := false
	s.locked(func() {
		for key, c := range s.claims {
			needed = needed || key.path == at && c.job != nil && c.job.needsFinger
		}
	})
	return values{
		"name":              dbus.MakeVariant(printable.String(cmp.Or(reader.Name, reader.ID))),
		"num-enroll-stages": dbus.MakeVariant(int32(stages(reader))),
		"scan-type":         dbus.MakeVariant(map[bool]string{false: "press", true: "swipe"}[reader.Swipe]),
		"finger-present":    dbus.MakeVariant(false), // but for the moment of a touch
		"finger-needed":     dbus.MakeVariant(needed),
	}, err
}

// usualSamples is how many touches a reader that gives images usually needs.
const usualSamples = 5

// stages counts the test that ends an enrolment.
func stages(reader sensors.Info) int { return cmp.Or(reader.Stages, usualSamples) + 1 }

// properties is the standard interface, on the manager and on each device.
type properties struct{ s *service }

func (p properties) GetAll(call dbus.Message, iface string) (values, *dbus.Error) {
	if pathOf(&call) == ManagerPath || iface != Device && iface != "" {
		return values{}, nil
	}
	all, err := p.s.values(pathOf(&call))
	return all, busError(err)
}

func (p properties) Get(call dbus.Message, iface, name string) (dbus.Variant, *dbus.Error) {
	all, failure := p.GetAll(call, iface)
	value, found := all[name]
	if failure == nil && !found {
		failure = dbus.NewError("org.freedesktop.DBus.Error.UnknownProperty", []any{"there is no such property"})
	}
	return value, failure
}

func (p properties) Set(string, string, dbus.Variant) *dbus.Error {
	return dbus.NewError("org.freedesktop.DBus.Error.PropertyReadOnly", []any{"no property can be set"})
}
