package logind

import (
	"context"

	"github.com/godbus/dbus/v5"
)

// WatchSleep asks the bus for the signals that Sleep reads.
func (c Client) WatchSleep() error {
	return c.Conn.AddMatchSignal(dbus.WithMatchSender(name), dbus.WithMatchMember("PrepareForSleep"))
}

// Sleep reads logind's word that the machine is about to sleep, or has woken.
func (c Client) Sleep(ctx context.Context, signal *dbus.Signal) (sleeping, ok bool) {
	if signal.Name != name+".Manager.PrepareForSleep" || dbus.Store(signal.Body, &sleeping) != nil {
		return false, false
	}
	// Anyone may address a signal of that name to this connection.
	var owner string
	err := c.Conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetNameOwner", 0, name).Store(&owner)
	return sleeping, err == nil && owner == signal.Sender
}
