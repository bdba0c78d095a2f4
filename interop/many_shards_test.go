//go:build interop && unix

package interop

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// TestTenThousandShards needs no outside tool, but syncs too many files for the quick tests.
func TestTenThousandShards(t *testing.T) {
	const shards = 10_000
	dir, binary := t.TempDir(), testenv.Binary(t)
	sheaf := func(args string) string {
		t.Helper()
		// The shell lowers the hard limit too, which Go would otherwise raise the soft one to.
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -n 256 && exec "$0" `+args, binary)
		var stderr strings.Builder
		cmd.Dir, cmd.Stderr = dir, &stderr
		start := time.Now()
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("sheaf %s: %v\n%.2000s", args, err, &stderr)
		}
		t.Logf("sheaf %s: %v, maxrss %d", args, time.Since(start).Round(time.Millisecond), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		return string(out)
	}
	var table strings.Builder
	var want []string
	table.WriteString("id,name\n")
	for i := range shards {
		fmt.Fprintf(&table, "%d,row %d\n", i, i)
		want = append(want, fmt.Sprintf("%d,row %d,0,%d", i, i, i))
	}
	must(t, os.WriteFile(filepath.Join(dir, "in.csv"), []byte(table.String()), 0o666))

	sheaf("convert csv in.csv -o many --shard-size 1")
	if got := sheaf("verify many"); !strings.Contains(got, "ok: 10,000 rows in 10,000 shards") {
		t.Errorf("verify prints %q", got)
	}
	if sheaf("cat many --emit csv") != table.String() {
		t.Error("a scan does not give the source")
	}
	got := strings.Split(strings.TrimSpace(sheaf("sample many --batch-size 10000 --emit csv")), "\n")[1:]
	if slices.Equal(got, want) {
		t.Error("the rows are not shuffled")
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Error("a shuffle does not give each row of the source once")
	}
}
