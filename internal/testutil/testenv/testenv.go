// Package testenv finds what tests need from outside their own package: real
// data, outside tools and the sheaf binary.
package testenv

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// RealData returns the path of a file or folder below $SHEAF_REAL_DATA. It
// skips the test if the variable is unset.
func RealData(t testing.TB, rel string) string {
	t.Helper()
	root := os.Getenv("SHEAF_REAL_DATA")
	if root == "" {
		t.Skipf("needs %s: set SHEAF_REAL_DATA to the folder that holds it", rel)
	}
	path := filepath.Join(root, filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("SHEAF_REAL_DATA: %v", err)
	}
	return path
}

// Tool returns the path of a program on PATH. It fails the test if there is none.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v; run scripts/install-tools and put the folder that it prints on PATH", err)
	}
	return path
}

// Run runs a program and returns its standard output. If the program fails, so
// does the test, which shows the output.
func Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), Tool(t, program), args...)
	cmd.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "PYTHONDONTWRITEBYTECODE=1", "PYTHONUTF8=1")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s: %v\n%.4000s\n%s", cmd, err, &stdout, &stderr)
	}
	return stdout.String()
}

// Python is [Run] for the python on PATH.
func Python(t testing.TB, args ...string) string {
	t.Helper()
	return Run(t, "python", args...)
}

// Path returns the absolute path of a slash-separated name in the checkout.
func Path(t testing.TB, rel string) string {
	t.Helper()
	if errRoot != nil {
		t.Fatal(errRoot)
	}
	return filepath.Join(root, filepath.FromSlash(rel))
}

// The root is found at start-up, before any test changes the working folder.
var root, errRoot = findRoot()

func findRoot() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("no go.mod above the working folder")
		}
	}
	return "", err
}

// Binary returns the path of the sheaf command, built from this checkout. The
// tests of all packages share one build.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatalf("building sheaf: %v", err)
	}
	return path
}

var cacheDir, errCacheDir = os.UserCacheDir()

var build = sync.OnceValues(func() (string, error) {
	if err := errors.Join(errRoot, errCacheDir); err != nil {
		return "", err
	}
	dir := filepath.Join(cacheDir, "sheaf", "test", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
	if err := errors.Join(os.MkdirAll(dir, 0o777), visitSources()); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	path := filepath.Join(dir, "sheaf")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/sheaf")
	cmd.Dir, cmd.Env = root, startEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})

// startEnv is free of what tests set, which could move Go's own cache.
var startEnv = os.Environ()

// visitSources opens every folder of the checkout, which makes the go command
// forget a cached test result once a file in one of them changes.
func visitSources() error {
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != root && (strings.HasPrefix(d.Name(), ".") || d.Name() == "testdata") {
			return fs.SkipDir
		}
		return err
	})
}
