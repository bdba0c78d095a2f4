//go:build interop

package main

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

func TestManualWithPython(t *testing.T) { runManual(t, startPython) }

// startPython returns a function that runs blocks in one interpreter.
func startPython(t *testing.T, dir string) func(block) {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, "python"), testenv.Path(t, "cmd/sheaf/testdata/run_blocks.py"))
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = append(os.Environ(), "PYTHONPATH="+testenv.Path(t, "cmd/python"), "PYTHONDONTWRITEBYTECODE=1", "SPARK_LOCAL_IP=127.0.0.1")
	requests, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		requests.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("python: %v", err)
		}
	})
	replies := bufio.NewScanner(out)
	return func(b block) {
		t.Helper()
		if err := json.NewEncoder(requests).Encode([]string{b.where, b.code}); err != nil || !replies.Scan() {
			t.Fatalf("%s: the block failed", b.where)
		}
	}
}
