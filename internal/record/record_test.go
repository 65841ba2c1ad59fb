package record

import (
	"bytes"
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"keyprint/internal/secret"
	"keyprint/internal/testenv"
)

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}

// vector is testdata/v1.json, which must never change.
type vector struct {
	Master, Record, Secret, Helper, Message, PurposeKey hexBytes
	Purpose                                             string
	Meta                                                Meta
}

func load(tb testing.TB) (v vector) {
	testenv.Must(tb, json.Unmarshal(testenv.Read(tb, "testdata/v1.json"), &v))
	return v
}

func open(data []byte, master MasterKey) (*Open, error) {
	sealed, err := Parse(data)
	if err != nil {
		return nil, err
	}
	return sealed.Unseal(master)
}

func withChecksum(data []byte) []byte {
	body := bytes.Clone(data[:len(data)-4])
	return binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body))
}

func TestFormatOneOpens(t *testing.T) {
	v := load(t)
	o, err := open(v.Record, MasterKey(v.Master))
	testenv.Must(t, err)
	if !reflect.DeepEqual(o.Meta, v.Meta) || !bytes.Equal(o.Secret.Expose(), v.Secret) || !bytes.Equal(o.Helper.Expose(), v.Helper) {
		t.Fatalf("got %+v, want %+v", o.Meta, v.Meta)
	}
	key := o.Key(v.Message)
	testenv.Equal(t, "public key", string(key.Public()), string(v.Meta.PublicKey))
	testenv.Equal(t, "purpose key", string(key.ForPurpose(v.Purpose).Expose()), string(v.PurposeKey))
}

func TestEveryChangeIsNoticed(t *testing.T) {
	v := load(t)
	for i := range v.Record {
		flipped := bytes.Clone(v.Record)
		flipped[i] ^= 1
		_, err := Parse(flipped)
		testenv.Is(t, err, ErrDamaged)
		_, err = Parse(v.Record[:i])
		testenv.Is(t, err, ErrDamaged)
		// A forger mends the checksum too.
		if _, err := open(withChecksum(flipped), MasterKey(v.Master)); err == nil && i < len(flipped)-4 {
			t.Fatalf("a change to byte %d went unnoticed", i)
		}
	}
}

func TestNewerFormatIsNotCalledDamage(t *testing.T) {
	data := load(t).Record
	data[3] = 2
	_, err := Parse(withChecksum(data))
	testenv.Is(t, err, ErrNewer)
}

func TestSealRewrapUnseal(t *testing.T) {
	key := rapid.SliceOfN(rapid.Byte(), KeySize, KeySize)
	rapid.Check(t, func(t *rapid.T) {
		helper := rapid.SliceOfN(rapid.Byte(), 16, 3000).Draw(t, "helper")
		first, second := MasterKey(key.Draw(t, "master")), MasterKey(secret.Random(KeySize).Expose())
		o := &Open{User: rapid.StringN(0, 32, 64).Draw(t, "user"), Secret: secret.Random(KeySize), Helper: secret.Take(bytes.Clone(helper))}
		defer o.Wipe()
		sealed, err := o.Seal(first)
		if err != nil || sealed.Rewrap(first, second) != nil {
			t.Fatal("cannot seal and rewrap:", err)
		}
		if bytes.Contains(sealed.Bytes(), helper) || bytes.Contains(sealed.Bytes(), o.Secret.Expose()) {
			t.Fatal("a secret is stored in clear")
		}
		if _, err := open(sealed.Bytes(), first); err == nil {
			t.Fatal("the old key still opens it")
		}
		got, err := open(sealed.Bytes(), second)
		if err != nil || got.User != o.User || !bytes.Equal(got.Helper.Expose(), helper) {
			t.Fatal("it came back changed:", err)
		}
		got.Wipe()
	})
}

func TestKeysNeedBothTheMessageAndTheSecret(t *testing.T) {
	a, b := &Open{Secret: secret.Random(KeySize)}, &Open{Secret: secret.Random(KeySize)}
	distinct := map[string]bool{}
	for _, key := range []*Key{a.Key([]byte{1}), a.Key([]byte{2}), b.Key([]byte{1})} {
		private, err := key.Private().Bytes()
		testenv.Must(t, err)
		for _, k := range [][]byte{private, key.ForPurpose("login").Expose(), key.ForPurpose("disk").Expose(), key.ForPurpose("hpke").Expose()} {
			distinct[string(k)] = true
		}
	}
	testenv.Equal(t, "distinct keys", len(distinct), 12)
}

func TestEncryptingToAnEnrolmentNeedsNoSample(t *testing.T) {
	v := load(t)
	public, err := hpke.DHKEM(ecdh.X25519()).NewPublicKey(v.Meta.PublicKey)
	testenv.Must(t, err)
	box, err := hpke.Seal(public, hpke.HKDFSHA256(), hpke.AES256GCM(), nil, []byte("hello"))
	testenv.Must(t, err)
	key := (&Open{Secret: secret.Take(v.Secret)}).Key(v.Message)
	plain, err := hpke.Open(key.Private(), hpke.HKDFSHA256(), hpke.AES256GCM(), nil, box)
	testenv.Must(t, err)
	testenv.Equal(t, "plain text", string(plain), "hello")
}

func TestLargestRecordFitsALUKS2Token(t *testing.T) {
	_, err := (&Open{Secret: secret.Random(KeySize), Helper: secret.New(MaxSize)}).Seal(make(MasterKey, KeySize))
	testenv.Says(t, err, "the limit is 4096")

	volume := testenv.NewVolume(t)
	largest := base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{0xff}, MaxSize))
	testenv.Cryptsetup(t, fmt.Sprintf(`{"type":"keyprint","keyslots":["0"],"record":%q}`, largest), "token", "import", volume)
	var token struct{ Record string }
	testenv.Must(t, json.Unmarshal([]byte(testenv.Cryptsetup(t, "", "token", "export", "--token-id=0", volume)), &token))
	testenv.Equal(t, "the token's record", token.Record, largest)
}

func FuzzParse(f *testing.F) {
	v := load(f)
	f.Add([]byte(v.Record))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) < 4 {
			return
		}
		data = withChecksum(data)
		if o, err := open(data, MasterKey(v.Master)); err == nil {
			o.Wipe()
			testenv.Equal(t, "a record that opens", string(data), string(v.Record))
		}
	})
}
