//go:build interop

package zstd

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// pyarrow's codec is the reference implementation, which other tools use too.
const decodeWithLibzstd = `
import struct, sys, pyarrow
codec, n = pyarrow.Codec("zstd"), 0
with open(sys.argv[1], "rb") as cases:
    while header := cases.read(8):
        content, frame = (cases.read(size) for size in struct.unpack("<II", header))
        assert codec.decompress(frame, len(content), asbytes=True) == content, n
        n += 1
print(n)
`

func TestLibzstdDecodesWhatWeEncode(t *testing.T) {
	rng, c := rand.New(rand.NewPCG(4, 0)), new(Compressor)
	var cases []byte
	for i := range 3000 {
		if i%4 == 0 {
			c.Reset(Search(i % 3))
		}
		size := rng.IntN(2 << rng.IntN(18))
		if i%200 == 0 {
			size = rng.IntN(3 * window)
		}
		content := patchwork(rng, size)
		frame := c.Compress(nil, content)
		cases = le.AppendUint32(le.AppendUint32(cases, uint32(len(content))), uint32(len(frame)))
		cases = append(append(cases, content...), frame...)
	}
	path := filepath.Join(t.TempDir(), "cases")
	if err := os.WriteFile(path, cases, 0o666); err != nil {
		t.Fatal(err)
	}
	if got := strings.TrimSpace(testenv.Python(t, "-c", decodeWithLibzstd, path)); got != "3000" {
		t.Errorf("libzstd decoded %s frames", got)
	}
}
