//go:build interop

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// TestOpeningLines runs the lines that info prints, in the tools that they are for.
func TestOpeningLines(t *testing.T) {
	script, dir := testenv.Path(t, "cmd/sheaf/testdata/open_with.py"), newWorkFolder(t)
	mustRun(t, "converting", shell(t, dir, `
		sheaf convert csv testdata/molecules.csv -o "Ann's set [1]" --shard-size 1k
		sheaf convert csv testdata/molecules.csv -o arrow --format arrow --shard-size 1k
		sheaf convert images testdata/saliency/stimuli --centerbias uniform -o images
		mkdir -p hub/data saved
		for n in 0 1 2; do cp testdata/orders/year=2023/part-0.parquet hub/data/train-0000$n-of-00003.parquet; done
		cp testdata/orders/year=2024/part-0.parquet hub/data/test-00000-of-00001.parquet
		sheaf index hub --subset train
		sheaf cat arrow --emit arrow | tee saved/data-00000-of-00001.arrow > saved/cache-1f.arrow
		echo '{"_data_files": [{"filename": "data-00000-of-00001.arrow"}]}' > saved/state.json
		cp -r testdata/orders littered
		echo notes > littered/README.md`))
	t.Chdir(dir)
	t.Setenv("HF_HOME", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")

	var lines, want []string
	for location, shape := range map[string]string{
		"Ann's set [1]": "50 5", "arrow": "50 5", "images/": "5 6", "images/part-00000000.parquet": "5 6",
		"testdata/orders": "6 5", "littered": "6 5", "hub": "9 4",
		"saved": "50 5", "saved/cache-1f.arrow": "50 5",
		"testdata/v1/parquet/images": "5 12", "testdata/v1/arrow/tokens": "50 7",
	} {
		var d description
		if err := json.Unmarshal([]byte(testenv.Run(t, "sheaf", "info", location, "--json")), &d); err != nil {
			t.Fatal(err)
		}
		for _, tool := range otherTools {
			line := d.OpenWith[strings.ToLower(tool)]
			if tool == "datasets" && shape == "6 5" { // It makes no column of a folder named key=value.
				shape = "6 4"
			}
			lines, want = append(lines, line), append(want, line+" "+shape)
		}
	}
	got := testenv.Python(t, append([]string{script}, lines...)...)
	if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(got), "\n")); diff != "" {
		t.Error(diff)
	}
}
