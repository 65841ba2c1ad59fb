package lockbox

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
)

func TestABoxOpensToEnoughDifferentFactors(t *testing.T) {
	var all pipeline.Matches
	var metas []record.Meta
	for _, meta := range []record.Meta{{Trait: "face", Name: "1"}, {Trait: "face", Name: "2"}, {Trait: "palm", Name: "1"}, {Trait: "palm", Name: "2"}} {
		key := (&record.Open{Secret: secret.Random(record.KeySize)}).Key(nil)
		meta.PublicKey = key.Public()
		all, metas = append(all, pipeline.Match{Meta: meta, Key: key}), append(metas, meta)
	}
	rapid.Check(t, func(t *rapid.T) {
		plain := rapid.SliceOfN(rapid.Byte(), 1, 200).Draw(t, "secret")
		need := rapid.IntRange(1, 3).Draw(t, "need")
		given := secret.Take(bytes.Clone(plain))
		defer given.Wipe()
		box, err := Seal("test", given, need, metas)
		if err != nil {
			t.Fatal(err)
		}
		var shown pipeline.Matches
		factors := map[int]bool{}
		for i, m := range all {
			if rapid.Bool().Draw(t, m.Meta.ID()) {
				shown, factors[max(i, 1)] = append(shown, m), true // the two faces are one
			}
		}
		got, err := box.Open("test", shown)
		defer got.Wipe()
		if (len(factors) >= need) != (err == nil) || err == nil && !bytes.Equal(got.Expose(), plain) {
			t.Fatalf("%d factors, needing %d: %v", len(factors), need, err)
		}
		if _, err := box.Open("other", all); err == nil {
			t.Fatal("it opened for another purpose")
		}
	})
}
