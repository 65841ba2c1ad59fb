package dbus

import (
	"context"

	"keyprint/internal/api"
	"keyprint/internal/secret"
)

// The calls in this file return secrets that the caller wipes, or nil where there is none.

// ReleaseKey runs one attempt, and after a match returns a key.
func (c *Client) ReleaseKey(ctx context.Context, r api.Request, purpose string) (api.Verdict, *secret.Bytes, error) {
	return c.attempt(ctx, r, "ReleaseKey", r.User, purpose)
}

// Login is Verify, and also returns the stored password to root's login services.
func (c *Client) Login(ctx context.Context, r api.Request) (api.Verdict, *secret.Bytes, error) {
	return c.attempt(ctx, r, "Login", r.User)
}

func (c *Client) attempt(ctx context.Context, r api.Request, method string, args ...any) (api.Verdict, *secret.Bytes, error) {
	ctx, cancel := bound(ctx, r)
	defer cancel()
	var v api.Verdict
	var released []byte
	err := c.call(ctx, method, append(args, pack(requestFields(&r))), &v.Matched, &v.Enrolment, &released)
	return v, optional(released), err
}

func optional(b []byte) *secret.Bytes {
	if len(b) == 0 {
		return nil
	}
	return secret.Take(b)
}

// KeyringState returns api.KeyringOn, KeyringOff or KeyringStale.
func (c *Client) KeyringState(ctx context.Context, user string) (state string, err error) {
	err = c.call(ctx, "KeyringState", []any{user}, &state)
	return state, err
}

// StorePassword stores a user's password. Unless enable is set, it only replaces one.
func (c *Client) StorePassword(ctx context.Context, user string, password *secret.Bytes, enable bool) error {
	return c.call(ctx, "StorePassword", []any{user, password.Expose(), enable})
}

// ForgetPassword destroys a stored password.
func (c *Client) ForgetPassword(ctx context.Context, user string) error {
	return c.call(ctx, "ForgetPassword", []any{user})
}

// ListDisks describes the volumes that keyprint has a way into.
func (c *Client) ListDisks(ctx context.Context) ([]api.Disk, error) {
	list := []api.Disk{}
	err := c.call(ctx, "ListDisks", nil, &list)
	return list, err
}

// SealDisk returns a new token and its passphrase. The error is api.NeedsPIN if it needs one.
func (c *Client) SealDisk(ctx context.Context, r api.DiskRequest, pin *secret.Bytes) (token []byte, _ *secret.Bytes, err error) {
	var passphrase []byte
	err = c.call(ctx, "SealDisk", []any{r.UUID, r.Device, r.User, pin.Expose()}, &token, &passphrase)
	return token, optional(passphrase), err
}

// CommitDisk says that the new token is stored, which revokes the old.
func (c *Client) CommitDisk(ctx context.Context, uuid string) error {
	return c.call(ctx, "CommitDisk", []any{uuid})
}

// ForgetDisk revokes every token of a volume.
func (c *Client) ForgetDisk(ctx context.Context, uuid string) error {
	return c.call(ctx, "ForgetDisk", []any{uuid})
}

// DiskPassphrases returns those that were kept for resealing, the oldest first.
func (c *Client) DiskPassphrases(ctx context.Context, uuid string) (kept []*secret.Bytes, err error) {
	var all [][]byte
	err = c.call(ctx, "DiskPassphrases", []any{uuid}, &all)
	for _, passphrase := range all {
		kept = append(kept, secret.Take(passphrase))
	}
	return kept, err
}

// TestDisk makes one attempt on a token. A match gives its passphrase only while the TPM would.
func (c *Client) TestDisk(ctx context.Context, uuid string, token []byte, r api.Request) (matched bool, _ *secret.Bytes, err error) {
	ctx, cancel := bound(ctx, r)
	defer cancel()
	var passphrase []byte
	err = c.call(ctx, "TestDisk", []any{uuid, token, pack(requestFields(&r))}, &matched, &passphrase)
	return matched, optional(passphrase), err
}
