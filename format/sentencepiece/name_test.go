package sentencepiece_test

import (
	"os"
	"testing"

	"github.com/sheaf/sheaf/format/sentencepiece"
	"github.com/sheaf/sheaf/internal/testutil/converttest"
)

// Manifests hold the name, so it can never change.
func TestName(t *testing.T) {
	const want = "sentencepiece sha256:6f7c252a2dbf4696947e4b17f984082650ee0d405be1b3285d3731f2bc8a014c" // from sha256sum
	plain := converttest.Must(sentencepiece.Parse(converttest.Must(os.ReadFile("../../testdata/tokenizer/tiny.model"))))
	if got := plain.Name(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := converttest.Must(plain.Preset("iupac")).Name(); got != want+" iupac" {
		t.Errorf("with the preset, got %q", got)
	}
}
