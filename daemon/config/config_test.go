package config

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"keyprint/internal/testenv"
	"keyprint/packaging"
)

func load(tb testing.TB, text string) (Config, error) {
	path := filepath.Join(tb.TempDir(), "config.toml")
	testenv.Write(tb, path, text)
	return Load(path)
}

func TestShippedFileSpellsOutTheDefaults(t *testing.T) {
	got, err := load(t, packaging.Config)
	testenv.Must(t, err)
	want, err := Load(filepath.Join(t.TempDir(), "absent"))
	testenv.Must(t, err)
	testenv.Equal(t, "services", len(got.LoginServices)+len(got.Sensors.Palm)+len(got.Sensors.Vein)+len(got.Sensors.Iris), 0)
	if got.LoginServices, got.Sensors.Palm, got.Sensors.Vein, got.Sensors.Iris = nil, nil, nil, nil; !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "key_store = \"file\"\nlogin_services = [\"ly\"]\n[policy.palm]\nelevate = \"no\"\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	testenv.Must(t, err)
	for _, text := range []string{
		clean, "\ufeff" + clean, utf16, strings.ToUpper(clean), strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "\n", " \r\n"), strings.ReplaceAll(clean, `"no"`, "false"),
	} {
		c, err := load(t, text)
		testenv.Must(t, err)
		if c.KeyStore != KeyFile || c.Policy.Palm != (Row{Login: Yes, Elevate: No, Disk: Yes}) || c.Action("ly") != Login {
			t.Errorf("%q gave %+v", text, c)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nthreshold = 0.1":                 `line 2: there is no setting "threshold"`,
		"[policy.palm]\nlogin = \"maybe\"":  `line 2: "maybe" should be`,
		"[policy.palm]\n\nlogin = 2":        `"2" should be "yes", "no", "hand" or "pin"`,
		"policy.face.login = 'pin'":         `"pin" goes only with disk`,
		"need.login = '2'":                  "line 1: the value should be a number, without quotes",
		"sensors.allow_virtual = 'no'":      "should be true or false",
		"\nlogin_services = 'ly'":           "line 2: the value should be a list",
		"key_store =\u00a0'tpm'":            "line 1: U+00A0 does not belong in column 12",
		"key_store = “tpm”":                 "U+201C",
		"need.login = 0":                    "from 1 to 3",
		"policy.palm.login = 'hand'":        `"hand" goes only with face`,
		"[policy.palms]\nlogin = \"no\"":    `line 1: there is no setting "policy.palms"`,
		"key_store = tpm":                   "line 1",
		"key_store = \"usb\"":               `should be "tpm" or "file"`,
		strings.Repeat("# padding\n", 7000): "larger than 64 KB",
	} {
		_, err := load(t, text)
		testenv.Says(t, err, "config.toml", want)
	}
}

func TestUnknownServicesCountAsBecomingRoot(t *testing.T) {
	for service, want := range map[string]Action{"login": Login, "swaylock": Login, "sudo": Elevate, "polkit-1": Elevate, "doas": Elevate, "": Elevate} {
		testenv.Equal(t, service, Default().Action(service), want)
	}
}

func FuzzConfig(f *testing.F) {
	for _, seed := range []string{
		packaging.Config, "\ufeffKEY_STORE = 'File'\r\n", "\xff\xfe#\x00\n\x00", "need = {login = 0x2, disk = +3}",
		"[sensors]\npalm = ['a', \"\"\"b\"\"\"]\niris = ['c']", "policy.face = {login = false, elevate = 'hand'}", "[[policy.palm]]\nlogin = 1979-05-27",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		c, err := parse(text)
		if err != nil {
			return
		}
		testenv.Must(t, c.check())
		// A setting is loosened only by naming it, which an escape or UTF-16 may hide.
		lower := strings.ToLower(string(text))
		for name, loosened := range map[string]bool{"file": c.KeyStore == KeyFile, "allow_virtual": c.Sensors.AllowVirtual, "webcam_palm": c.Policy.WebcamPalm != Row{}} {
			if loosened && !strings.Contains(lower, name) && !strings.ContainsAny(lower, "\\\x00") {
				t.Fatalf("%s was chosen without being named", name)
			}
		}
	})
}

func TestACameraServesOneTrait(t *testing.T) {
	_, err := load(t, "[sensors]\nvein = ['a', 'a']\niris = ['b']\n")
	testenv.Must(t, err)
	_, err = load(t, "[sensors]\nvein = ['a']\niris = [' a']\n")
	testenv.Says(t, err, "set aside for two traits")
}
