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
		sheaf convert images testdata/saliency/stimuli --centerbias uniform -o images`))
	t.Chdir(dir)

	var lines, want []string
	for location, shape := range map[string]string{
		"Ann's set [1]": "50 5", "arrow": "50 5", "images/": "5 6", "testdata/orders": "6 5", "images/part-00000000.parquet": "5 6",
	} {
		var d description
		if err := json.Unmarshal([]byte(testenv.Run(t, "sheaf", "info", location, "--json")), &d); err != nil {
			t.Fatal(err)
		}
		for _, tool := range otherTools {
			line := d.OpenWith[strings.ToLower(tool)]
			lines, want = append(lines, line), append(want, line+" "+shape)
		}
	}
	got := testenv.Python(t, append([]string{script}, lines...)...)
	if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(got), "\n")); diff != "" {
		t.Error(diff)
	}
}
