//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/writer"
)

// startCat starts sheaf cat on more rows than a pipe holds, and waits for its first byte.
func startCat(t *testing.T, args ...string) (cmd *exec.Cmd, out io.ReadCloser, stderr *strings.Builder) {
	t.Helper()
	type row struct{ Text string }
	rows, dir := make([]row, 4000), t.TempDir()
	for i := range rows {
		rows[i].Text = strings.Repeat("x", 1000)
	}
	if err := writer.WriteStructs(t.Context(), dir, rows, writer.Options{ShardSize: 200_000}); err != nil {
		t.Fatal(err)
	}
	cmd, stderr = exec.CommandContext(t.Context(), "sheaf", append([]string{"cat", dir}, args...)...), new(strings.Builder)
	cmd.Stderr = stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		_, err = out.Read(make([]byte, 1))
	}
	if err != nil {
		t.Fatal(err)
	}
	return cmd, out, stderr
}

func TestClosedPipeIsAQuietSuccess(t *testing.T) {
	for _, form := range []string{"json", "csv", "arrow"} {
		cmd, out, stderr := startCat(t, "--emit", form)
		out.Close()
		if err := cmd.Wait(); err != nil || stderr.Len() > 0 {
			t.Errorf("%s: %v: %s", form, err, stderr)
		}
	}
}

func TestInterruptEndsABlockedCommand(t *testing.T) {
	t.Parallel()
	cmd, _, stderr := startCat(t)
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	err := cmd.Wait()
	if cmd.ProcessState.ExitCode() != exitFailure || stderr.String() != "sheaf: interrupted\n" {
		t.Errorf("%v: %s", err, stderr)
	}
}
