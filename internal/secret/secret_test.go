package secret

import (
	"fmt"
	"testing"
)

func TestSecretsHide(t *testing.T) {
	source := []byte("hunter2")
	s := Take(source)
	if string(s.Expose()) != "hunter2" || string(source) != "\x00\x00\x00\x00\x00\x00\x00" {
		t.Fatalf("Take left %q and holds %q", source, s.Expose())
	}
	if got := fmt.Sprintf("%v %s %x %#v", s, s, s, s); got != "[secret] [secret] [secret] [secret]" {
		t.Fatal("printed as", got)
	}
	s.Wipe()
	s.Wipe()
	if s.Expose() != nil {
		t.Fatal("still there after Wipe")
	}
}
