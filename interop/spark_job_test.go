//go:build interop && unix

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/stagetest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

// flakySheaf stands in for the binary. Its first attempt at part 1 is killed
// after staging its shards. Its first at part 2 waits for input, and loses the Python
// worker that started it. It logs where each attempt ran from, and a child that is left.
const flakySheaf = `#!/bin/sh
echo "$0 $*" >> '%[1]s/attempts'
case "$*" in *"--part 1/3"*)
	if mkdir '%[1]s/failed' 2>/dev/null; then
		'%[2]s' "$@"
		rm out/_staging/part-00001-of-00003/part.json
		kill -9 $$
	fi;;
*"--part 2/3"*)
	if mkfifo '%[1]s/never.csv' 2>/dev/null; then
		echo $$ > '%[1]s/child'
		(exec 3> '%[1]s/never.csv'; kill -9 $PPID; sleep 20) > /dev/null 2>&1 &
		exec '%[2]s' convert csv '%[1]s/never.csv' -o '%[1]s/never'
	fi
	running() { ps -o stat= -p "$(cat '%[1]s/child')" | grep -qv Z; }
	for _ in 1 2 3 4 5 6 7 8 9 10; do if running; then sleep 1; fi; done
	if running; then echo 'left behind' >> '%[1]s/attempts'; fi
esac
exec '%[2]s' "$@"
`

func TestSparkJob(t *testing.T) {
	binary, script, dir := testenv.Binary(t), testenv.Path(t, "cmd/python/sheaf_spark.py"), t.TempDir()
	var table strings.Builder
	table.WriteString("id,name,mass\n")
	for i := range 30_000 {
		fmt.Fprintf(&table, "%d,\"name %d, or so\",%d.5\n", i, i*i%1009, i%977)
	}
	stagetest.Put(t, dir, map[string]string{"in.csv": table.String()})
	flaky := filepath.Join(dir, "flaky-sheaf")
	if err := os.WriteFile(flaky, fmt.Appendf(nil, flakySheaf, dir, binary), 0o777); err != nil {
		t.Fatal(err)
	}

	home := strings.TrimSpace(testenv.Python(t, "-c", "import pyspark; print(pyspark.__path__[0])"))
	t.Setenv("SPARK_HOME", home)
	t.Setenv("SPARK_SCALA_VERSION", "2.13")
	t.Setenv("SPARK_WORKER_DIR", filepath.Join(dir, "workers"))
	t.Setenv("PYSPARK_PYTHON", testenv.Tool(t, "python"))
	t.Chdir(dir)
	testenv.Run(t, filepath.Join(home, "bin", "spark-submit"), "--master", "local-cluster[2,1,1024]",
		"--conf", "spark.ui.enabled=false", "--conf", "spark.driver.host=127.0.0.1",
		script, "--sheaf", flaky, "--parts", "3", "convert", "csv", "in.csv", "-o", "out", "--shard-size", "64k")

	testenv.Run(t, binary, "convert", "csv", "in.csv", "-o", "alone")
	stagetest.WantRows(t, "out", stagetest.Rows(t, "alone", ""))
	log, err := os.ReadFile("attempts")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{
		"--part 0/3": 1, "--part 1/3": 2, "--part 2/3": 2, flaky + " commit": 1, flaky + " convert": 0, "left behind": 0,
	} {
		if got := strings.Count(string(log), text); got != want {
			t.Errorf("%d attempts have %q, want %d:\n%s", got, text, want, log)
		}
	}
}
