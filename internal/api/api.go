// Package api holds the plain values that cross the bus between the daemon and
// its clients. It imports nothing of keyprint, so the PAM helper stays small.
package api

import (
	"fmt"
	"time"
)

// How long an attempt may wait for a sample.
const (
	DefaultTimeout = 5 * time.Second
	MaxTimeout     = time.Minute
)

// MaxPassword is the longest password, in bytes, that libpam passes on.
const MaxPassword = 512

// A Request is what a PAM host knows of an attempt.
type Request struct {
	// User is a login name. Empty means the caller.
	User string
	// Service, RemoteHost and TTY are the PAM items of those names.
	Service, RemoteHost, TTY string
	// Timeout is DefaultTimeout if zero.
	Timeout time.Duration
	// HostAge is how long the PAM host has run, if it starts the sensor with no
	// key pressed. It is zero if the user asked.
	HostAge time.Duration
	// HomeLocked means that the user's home opens only with their password.
	HomeLocked bool
}

// The states of a user's stored password.
const (
	KeyringOff = "off"
	KeyringOn  = "on"
	// KeyringStale holds no password until the user next types theirs.
	KeyringStale = "stale"
)

// MinPIN is the fewest characters in a disk's PIN.
const MinPIN = 6

// A DiskRequest asks for a way into a LUKS2 volume.
type DiskRequest struct {
	User, UUID string
	// Device is where the volume is. Empty means to reseal with the user, device and PIN of before.
	Device string
}

// A Disk is a volume that keyprint has a way into.
type Disk struct {
	UUID   string `json:"uuid"`
	Device string `json:"device"`
	User   string `json:"user"`
	// State is one of the constants below, and Detail says why.
	State  string `json:"state"`
	Detail string `json:"detail"`
}

// The states of a Disk.
const (
	DiskReady   = "ready"
	DiskWaiting = "waiting" // for a boot with the early-boot agent
	DiskStale   = "stale"   // it needs a reseal
	DiskRevoked = "revoked" // likewise, and its token is of no use meanwhile
)

// A Verdict is the outcome of an attempt that decided on a sample.
type Verdict struct {
	Matched bool
	// Enrolment is the ID of the one that matched.
	Enrolment string
}

// An EnrolRequest asks for a new enrolment.
type EnrolRequest struct {
	User, Trait string
	// Name tells a user's enrolments of one trait apart. Empty picks a number.
	Name string
	// Scheme is the default one if empty.
	Scheme string
	// Sensor is a sensor's kind or ID. Empty picks one.
	Sensor string
	// Add joins the samples to the enrolment that they match.
	Add bool
	// Preview asks for thumbnails of what the sensor sees.
	Preview bool
}

// A Preview is a thumbnail, as rows of grey levels. It is valid only during the call that gives it.
type Preview struct {
	Width uint32
	Grey  []byte
}

// An Enrolment describes a stored record.
type Enrolment struct {
	ID    string `json:"id"`
	Trait string `json:"trait"`
	// Kind is Bound or Gated.
	Kind    string `json:"kind"`
	Model   string `json:"model"`
	Scheme  string `json:"scheme"`
	Sensor  string `json:"sensor"`
	Created int64  `json:"created"` // Unix time in seconds
	// Problem says why the record cannot be used, if that shows without the TPM.
	Problem string `json:"problem,omitempty"`
}

// The kinds of Enrolment.
const (
	Bound = "bound" // only a sample gives the key back
	Gated = "gated" // a matcher's verdict hands the key over
)

// OnChip is the Scheme of an enrolment that its reader matches.
const OnChip = "on-chip"

// FAR is the most that the false accept rate of one sample can be.
func (e Enrolment) FAR() string {
	if e.Scheme == OnChip || e.Problem != "" {
		return "unknown"
	}
	return "1e-5"
}

// A Check is one finding about the machine.
type Check struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Detail names the cause and the mend, if the check failed.
	Detail string `json:"detail"`
}

// NewCheck reports err, or else detail.
func NewCheck(name, detail string, err error) Check {
	if err != nil {
		return Check{Name: name, Detail: err.Error()}
	}
	return Check{Name: name, OK: true, Detail: detail}
}

// Progress tells the caller what to do next. It never depends on a score.
type Progress struct {
	// Code is one of the constants below, or a model's hint such as "too-dark".
	Code, Text string
	// Done and Total count an enrolment's samples.
	Done, Total uint32
}

// The codes of Progress that are not hints.
const (
	Started  = "started"  // the sensor is running
	Sampled  = "sampled"  // an enrolment took a sample
	Mismatch = "no-match" // a touch did not match, and another may
	Note     = "note"     // something worth knowing about the new enrolment
)

// A Kind sorts errors for programs. It is the last part of the D-Bus error name.
type Kind string

// The kinds of Error.
const (
	Denied        Kind = "Denied"        // the caller may not ask this, or not from there
	UnknownUser   Kind = "UnknownUser"   // there is no such account
	NotEnrolled   Kind = "NotEnrolled"   // no enrolment may answer this request
	LockedOut     Kind = "LockedOut"     // there were too many failures
	Busy          Kind = "Busy"          // another request has the sensor
	NoSample      Kind = "NoSample"      // the sensor showed nothing to decide on
	WrongPassword Kind = "WrongPassword" // the password is wrong or missing
	NeedsPIN      Kind = "NeedsPIN"      // the disk may be opened only with a PIN
	Invalid       Kind = "Invalid"       // an argument makes no sense
	Cancelled     Kind = "Cancelled"     // the caller gave up
	Failed        Kind = "Failed"        // anything else
)

// Error lets errors.Is compare an *Error with a Kind.
func (k Kind) Error() string { return string(k) }

// Errorf returns an *Error of this kind.
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{Kind: k, Text: fmt.Sprintf(format, args...)}
}

// An Error is a refusal or a fault. It is never a verdict.
type Error struct {
	Kind Kind
	Text string
}

func (e *Error) Error() string { return e.Text }
func (e *Error) Unwrap() error { return e.Kind }

// NoSuchUser is the error for a name that is no account's.
func NoSuchUser(name string) error { return UnknownUser.Errorf("there is no user %.64q", name) }
