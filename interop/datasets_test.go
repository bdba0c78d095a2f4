//go:build interop

package interop

import (
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

func TestLoadDatasetReadsTheRowsAlone(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("HF_HOME", t.TempDir())
	args := []string{"-c", `
import sys, datasets
for folder in sys.argv[1:]:
    print(*datasets.load_dataset(folder)["train"]["name"])
`}
	var want strings.Builder
	for _, flag := range []string{"--format=parquet", "--format=arrow"} {
		dir := t.TempDir()
		// The centerbias makes a side table.
		testenv.Run(t, testenv.Binary(t), "convert", "images", testenv.Path(t, "testdata/saliency/stimuli"),
			"--centerbias=uniform", "--shard-size=1", "-o", dir, flag)
		names := strings.Fields(testenv.Run(t, testenv.Binary(t), "cat", dir, "--columns=name", "--emit=csv"))
		want.WriteString(strings.Join(names[1:], " ") + "\n")
		args = append(args, dir)
	}
	if got := testenv.Python(t, args...); got != want.String() {
		t.Errorf("got %q, want %q", got, &want)
	}
}
