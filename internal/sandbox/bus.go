package sandbox

import (
	"context"
	"fmt"
	"html"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"keyprint/dbus"
	"keyprint/internal/child"
	"keyprint/internal/layout"
	"keyprint/packaging"
)

// busConfig denies by default, as the system bus does.
const busConfig = `<busconfig>
  <listen>%s</listen>
  <auth>EXTERNAL</auth>
  <servicedir>services</servicedir>
  <policy context="default">
    <allow user="*"/>
    <deny own="*"/>
    <deny send_type="method_call"/>
    <allow send_type="signal"/>
    <allow send_requested_reply="true" send_type="method_return"/>
    <allow send_requested_reply="true" send_type="error"/>
    <allow receive_type="*"/>
    <allow send_destination="org.freedesktop.DBus"/>
  </policy>
  <includedir>bus.d</includedir>
</busconfig>
`

// StartBus runs a private bus under keyprint's own policy, with the current
// user in root's place. It also reads any policy in the folder's bus.d.
func StartBus(ctx context.Context, s layout.Sandbox) (*child.Server, error) {
	own := strings.NewReplacer(`user="root"`, `user="`+strconv.Itoa(os.Geteuid())+`"`)
	err := writeFiles(s, map[string]string{
		"bus.conf":            fmt.Sprintf(busConfig, html.EscapeString(s.Bus())),
		"bus.d/keyprint.conf": own.Replace(packaging.BusPolicy),
		"bus.d/fprint.conf":   own.Replace(packaging.FprintPolicy),
	})
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("dbus-daemon", "--config-file="+s.In("bus.conf"), "--nofork", "--nosyslog")
	cmd.Dir, cmd.Env = string(s), append(os.Environ(), packaging.DaemonEnv()...) // the daemon inherits both
	return child.Start(ctx, cmd, s.BusSocket())
}

// activation has the bus start the daemon. It runs in the sandbox's folder, so no path needs quoting.
const activation = "[D-BUS Service]\nName=" + dbus.Name + "\nExec=./bin/keyprint-sandbox daemon --tpm-delay=%v\n"
