package polkit_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"testing"

	"keyprint/dbus/polkit"
	"keyprint/internal/api"
	"keyprint/internal/testenv"
	mock "keyprint/internal/testenv/polkit"
	"keyprint/internal/testenv/rig"
)

func TestOnlyAPasswordTypedNowCounts(t *testing.T) {
	r := rig.New(t)
	testenv.Write(t, r.Dir.In("bus.d", "polkit.conf"), mock.Policy)
	r.StartBus()
	client, caller := polkit.Client{Conn: r.Connect()}, polkit.Caller{Name: ":1.99", UID: 1000, PID: 99}
	testenv.Must(t, client.MayVerify(t.Context(), caller))
	testenv.Says(t, client.AskPassword(t.Context(), caller, caller.UID), "needs polkit")
	authority, err := mock.Start(r.Connect())
	testenv.Must(t, err)
	testenv.Must(t, client.MayVerify(t.Context(), caller))

	with := func(r polkit.Result, key, value string) polkit.Result {
		r.Details = map[string]string{"polkit." + key: value}
		return r
	}
	yes, no, ask := polkit.Result{Authorised: true}, polkit.Result{}, polkit.Result{Challenge: true}
	keep := with(ask, "retains_authorization_after_challenge", "1")
	for name, c := range map[string]struct {
		enrol, before, after polkit.Result
		want                 error
	}{
		"the password":                    {keep, with(ask, "result", "auth_self"), yes, nil},
		"the password, with a kept grant": {with(yes, "temporary_authorization_id", "1"), ask, yes, nil},
		"a kept grant alone":              {with(yes, "temporary_authorization_id", "1"), ask, no, api.WrongPassword},
		"a rule against enrolling":        {no, ask, yes, api.Denied},
		"a rule against the password":     {keep, no, yes, api.Denied},
		"a rule that says yes, or root":   {yes, yes, yes, api.Denied},
		"a rule that keeps":               {keep, keep, yes, api.Denied},
		"a grant kept meanwhile":          {keep, ask, with(yes, "temporary_authorization_id", "1"), api.Denied},
		"an administrator's password":     {keep, with(ask, "result", "auth_admin"), yes, api.Denied},
		"a stricter rule, unmet":          {ask, ask, yes, api.Denied},
		"no agent":                        {keep, ask, ask, api.Denied},
	} {
		authority.Answer(func(q mock.Question) polkit.Result {
			switch {
			case q.Action == polkit.Enrol:
				return c.enrol
			case q.Interactive:
				return c.after
			}
			return c.before
		})
		if err := client.AskPassword(t.Context(), caller, caller.UID); !errors.Is(err, c.want) {
			t.Errorf("%s: got the error %v, want %v", name, err, c.want)
		}
	}
	authority.Answer(func(mock.Question) polkit.Result { return no })
	testenv.Is(t, client.MayVerify(t.Context(), caller), api.Denied)
}

func TestTheShippedActions(t *testing.T) {
	defaults := func(file string) map[string]string {
		var policy struct {
			Actions []struct {
				ID       string `xml:"id,attr"`
				Any      string `xml:"defaults>allow_any"`
				Inactive string `xml:"defaults>allow_inactive"`
				Active   string `xml:"defaults>allow_active"`
			} `xml:"action"`
		}
		testenv.Must(t, xml.Unmarshal(testenv.Read(t, file), &policy))
		all := map[string]string{}
		for _, a := range policy.Actions {
			all[a.ID] = a.Any + " " + a.Inactive + " " + a.Active
		}
		return all
	}
	const ours = "../../packaging/polkit/org.keyprint."
	testenv.Equal(t, polkit.Password, defaults(ours + "policy")[polkit.Password], "auth_self auth_self auth_self")
	testenv.Equal(t, "fprintd's actions", fmt.Sprint(defaults(ours+"fprint.policy")),
		fmt.Sprint(defaults("/usr/share/polkit-1/actions/net.reactivated.fprint.device.policy")))
}
