//go:build unix

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/internal/testutil/stagetest"
)

// signalAfter runs sheaf, signals it after a delay unless it has ended, and
// reports whether it succeeded.
func signalAfter(t *testing.T, delay time.Duration, signal os.Signal, args ...string) bool {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sheaf", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GORACE=atexit_sleep_ms=0"), &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(delay, func() { _ = cmd.Process.Signal(signal) }).Stop()
	err := cmd.Wait()
	if cmd.ProcessState.ExitCode() > 0 && !strings.HasSuffix(stderr.String(), "interrupted\n") {
		t.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	return err == nil
}

func TestKilledAtRandomMoments(t *testing.T) {
	inputs := t.TempDir()
	var table strings.Builder
	table.WriteString("id,name\n")
	for i := range 3000 {
		if fmt.Fprintf(&table, "%d,name %d\n", i*7919%3001, i); i%500 == 499 {
			table.WriteString("1,too,many\n")
		}
	}
	stagetest.Put(t, inputs, map[string]string{"old.csv": "id,name\n-1,old\n", "new.csv": table.String()})
	old := t.TempDir()
	signalAfter(t, time.Minute, os.Kill, "convert", "csv", filepath.Join(inputs, "old.csv"), "-o", old, "--profile=fast")
	oldRows := stagetest.Rows(t, old, "")

	rng := rand.New(rand.NewPCG(1, 2))
	for _, flags := range []string{"--append", "--overwrite", "--overwrite --sort-by=id"} {
		fresh := func() (dir string, args []string) {
			dir = t.TempDir()
			stagetest.Put(t, dir, stagetest.Files(t, old))
			return dir, append([]string{"convert", "csv", filepath.Join(inputs, "new.csv"), "-o", dir},
				strings.Fields(flags+" --profile=fast --shard-size=8k --on-error=skip")...)
		}
		unbroken, args := fresh()
		start := time.Now()
		signalAfter(t, time.Minute, os.Kill, args...)
		duration, newRows := time.Since(start), stagetest.Rows(t, unbroken, "")

		for range 3 {
			dir, args := fresh()
			for range 6 {
				signal := []os.Signal{os.Kill, os.Kill, syscall.SIGINT}[rng.IntN(3)]
				finished := signalAfter(t, time.Duration(rng.Float64()*float64(duration)), signal, args...)
				rows := stagetest.Rows(t, dir, "")
				if formattest.Diff(newRows, rows) != "" && (finished || formattest.Diff(oldRows, rows) != "") {
					t.Fatalf("%s: after %v the folder has %d rows, of neither the old dataset nor the new", flags, signal, rows.Len())
				}
				if finished {
					break
				}
			}
			signalAfter(t, time.Minute, os.Kill, args...)
			stagetest.WantFiles(t, dir, stagetest.Files(t, unbroken))
		}
	}
}
