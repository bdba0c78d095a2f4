package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0") // Otherwise each run under -race lingers for a second.
	testscript.Main(m, map[string]func(){"sheaf": main})
}

// TestScript runs the files in testdata/script. In them $TESTDATA is the
// repository's testdata folder, and $SHEAF_REAL_DATA is passed on, with the
// condition [realdata].
func TestScript(t *testing.T) {
	samples, realData := testenv.Path(t, "testdata"), os.Getenv("SHEAF_REAL_DATA")
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", samples)
			env.Setenv("SHEAF_REAL_DATA", realData)
			env.Setenv("GORACE", os.Getenv("GORACE"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "realdata" {
				return false, errors.New("unknown condition")
			}
			return realData != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": scriptExits,
			"flip":  scriptFlip,
			"cut":   scriptCut,
		},
	})
}

// scriptExits is "exits CODE PROGRAM ARG...": run a program and check its exit code.
func scriptExits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// scriptFlip is "flip GLOB OFFSET": invert a byte of the first matching file.
func scriptFlip(ts *testscript.TestScript, _ bool, args []string) {
	damage(ts, args, func(data []byte, offset int) []byte {
		data[offset] ^= 0xff
		return data
	})
}

// scriptCut is "cut GLOB OFFSET": end the first matching file at an offset.
func scriptCut(ts *testscript.TestScript, _ bool, args []string) {
	damage(ts, args, func(data []byte, offset int) []byte { return data[:offset] })
}

// damage changes a file. A negative offset counts from its end.
func damage(ts *testscript.TestScript, args []string, change func(data []byte, offset int) []byte) {
	if len(args) != 2 {
		ts.Fatalf("want GLOB OFFSET")
	}
	paths, err := filepath.Glob(ts.MkAbs(args[0]))
	ts.Check(err)
	if len(paths) == 0 {
		ts.Fatalf("no file matches %s", args[0])
	}
	offset, err := strconv.Atoi(args[1])
	ts.Check(err)
	data := []byte(ts.ReadFile(paths[0]))
	if offset < 0 {
		offset += len(data)
	}
	ts.Check(os.WriteFile(paths[0], change(data, offset), 0o666))
}
