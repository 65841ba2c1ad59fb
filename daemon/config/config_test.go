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

func FuzzParse(f *testing.F) {
	f.Add([]byte(packaging.Config))
	f.Fuzz(func(t *testing.T, text []byte) {
		if c, err := parse(text); err == nil && c.KeyStore == KeyFile && !strings.Contains(strings.ToLower(string(text)), "file") && !strings.Contains(string(text), `\`) {
			t.Fatal("the key file was chosen without being named")
		}
	})
}

func TestACameraServesOneTrait(t *testing.T) {
	_, err := load(t, "[sensors]\nvein = ['a', 'a']\niris = ['b']\n")
	testenv.Must(t, err)
	_, err = load(t, "[sensors]\nvein = ['a']\niris = [' a']\n")
	testenv.Says(t, err, "set aside for two traits")
}
