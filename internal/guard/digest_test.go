package guard

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
)

// unreadInput is a source that depends on a file and makes no rows of it.
type unreadInput string

func (path unreadInput) Open(context.Context, convert.Request) (*convert.Job, error) {
	return &convert.Job{
		Kind: "table", Schema: format.Schema{{Name: "n", Type: format.Int64}},
		Inputs: []convert.Input{{Path: string(path), Name: "large"}},
		Tasks:  func(func(convert.Task, error) bool) {},
	}, nil
}

// A large input is hashed in pieces, and from 256 MiB on only some pieces count in the first
// part of the digest. The frozen inputs are too small for either. The digests here are those
// that release ae980af gives for the same source.
func TestDigestsOfLargeInputsAreTheReleasedOnes(t *testing.T) {
	t.Parallel()
	head := make([]byte, 9<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(head) // It cannot fail.
	path := filepath.Join(t.TempDir(), "large")
	if err := os.WriteFile(path, head, 0o666); err != nil {
		t.Fatal(err)
	}
	for size, want := range map[int64]string{
		256<<20 - 1: "062665b2f2ea9b2f-1c8fe5feb6a93a88d6c75447ced90378-1bb4037b844372bc",
		256 << 20:   "ae215740d21838fb-78f7df86fc6aa386738c32d257e5c062-1bb4037b844372bc",
	} {
		if err := os.Truncate(path, size); err != nil {
			t.Fatal(err)
		}
		summary, err := convert.Run(t.Context(), unreadInput(path), t.TempDir(), convert.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := summary.Manifest.Runs[0].Digest; got != want {
			t.Errorf("an input of %d bytes has the digest %s, and had %s", size, got, want)
		}
	}
}
