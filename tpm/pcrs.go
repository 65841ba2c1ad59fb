package tpm

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/google/go-tpm/tpm2"
)

// door is the PCR that the early-boot agent extends once it has had its turn.
// Nothing measures into it before the initramfs runs.
const door = 15

// bootPCRs cover the firmware (0, 2), the boot loader and kernel (4), Secure
// Boot's state (7), and the command line and initramfs under any loader (8, 9, 12).
var bootPCRs = tpm2.TPMLPCRSelection{PCRSelections: []tpm2.TPMSPCRSelection{{
	Hash:      tpm2.TPMAlgSHA256,
	PCRSelect: tpm2.PCClientCompatible.PCRs(0, 2, 4, 7, 8, 9, 12, door),
}}}

// PCRs are the SHA-256 values of PCRs 0, 2, 4, 7, 8, 9, 12 and 15.
type PCRs [8][sha256.Size]byte

// NoBoot returns values that no boot will ever have.
func NoBoot() (p PCRs) {
	rand.Read(p[0][:])
	return p
}

// DoorOpen reports whether CloseDoor was yet to come when the values were read.
func (p PCRs) DoorOpen() bool { return p[len(p)-1] == [sha256.Size]byte{} }

func (p PCRs) policy(pin bool) []byte {
	values := sha256.New()
	for _, value := range p {
		values.Write(value[:])
	}
	calculator, err := tpm2.NewPolicyCalculator(tpm2.TPMAlgSHA256)
	if err == nil {
		err = tpm2.PolicyPCR{Pcrs: bootPCRs, PcrDigest: tpm2.TPM2BDigest{Buffer: values.Sum(nil)}}.Update(calculator)
	}
	if err == nil && pin {
		err = tpm2.PolicyAuthValue{}.Update(calculator)
	}
	if err != nil {
		panic(err) // only for an unknown hash
	}
	return calculator.Hash().Digest
}

// ReadPCRs returns their present values.
func (c *Chip) ReadPCRs(ctx context.Context) (PCRs, error) {
	p := new(PCRs)
	err := c.runUnsalted(ctx, func(c *conn) error {
		read, err := tpm2.PCRRead{PCRSelectionIn: bootPCRs}.Execute(c)
		if err != nil {
			return fmt.Errorf("cannot read the TPM's PCRs: %w", err)
		}
		if len(read.PCRValues.Digests) != len(p) {
			return errors.New("the TPM has no SHA-256 PCRs: enable them in the firmware's settings")
		}
		for i, value := range read.PCRValues.Digests {
			copy(p[i][:], value.Buffer)
		}
		return nil
	}, nil)
	if err != nil {
		return PCRs{}, err
	}
	return *p, nil
}

// CloseDoor makes every BootSecret unusable until the next boot. Doing it twice is harmless.
func (c *Chip) CloseDoor(ctx context.Context) error {
	return c.runUnsalted(ctx, func(c *conn) error {
		_, err := tpm2.PCREvent{
			PCRHandle: tpm2.AuthHandle{Handle: door, Auth: tpm2.PasswordAuth(nil)},
			EventData: tpm2.TPM2BEvent{Buffer: []byte("keyprint leaves the initramfs")},
		}.Execute(c)
		return err
	}, nil)
}

// Fits reports whether the TPM would release the secret at those values.
func (b *BootSecret) Fits(p PCRs) bool {
	public, err := tpm2.Unmarshal[tpm2.TPMTPublic](b.Public)
	return err == nil && bytes.Equal(public.AuthPolicy.Buffer, p.policy(b.PIN))
}
