package guest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"
)

// An agent speaks to qemu-guest-agent, which runs as root outside any session.
type agent struct {
	conn    net.Conn
	replies *json.Decoder
}

// dialAgent waits for the agent to start. QEMU holds the request until then.
func dialAgent(socket string) (*agent, error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, err
	}
	a := &agent{conn, json.NewDecoder(conn)}
	return a, a.call("guest-ping", struct{}{}, new(struct{}))
}

func (a *agent) send(command string, args any) error {
	if err := a.conn.SetDeadline(time.Now().Add(limit)); err != nil {
		return err
	}
	return json.NewEncoder(a.conn).Encode(map[string]any{"execute": command, "arguments": args})
}

func (a *agent) call(command string, args, result any) error {
	if err := a.send(command, args); err != nil {
		return err
	}
	reply := struct {
		Return any
		Error  *struct{ Desc string }
	}{Return: result}
	if err := a.replies.Decode(&reply); err != nil {
		return fmt.Errorf("the guest does not answer: %w", err)
	}
	if reply.Error != nil {
		return errors.New(reply.Error.Desc)
	}
	return nil
}

func shell(script string) map[string]any {
	return map[string]any{"path": "/bin/sh", "arg": []string{"-ec", "exec 2>&1 </dev/null\n" + script}, "capture-output": true}
}

func (a *agent) run(script string) (output string, status int, err error) {
	var process struct {
		PID int `json:"pid"`
	}
	if err := a.call("guest-exec", shell(script), &process); err != nil {
		return "", 0, err
	}
	for start := time.Now(); time.Since(start) < limit; time.Sleep(20 * time.Millisecond) {
		var state struct {
			Exited           bool
			ExitCode, Signal int
			Output           []byte `json:"out-data"`
		}
		if err := a.call("guest-exec-status", process, &state); err != nil {
			return "", 0, err
		}
		if state.Signal != 0 {
			state.ExitCode = 128 + state.Signal
		}
		if state.Exited {
			return string(state.Output), state.ExitCode, nil
		}
	}
	return "", 0, errors.New("it never ended")
}
