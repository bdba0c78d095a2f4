// Sheaf converts training data into shards that are plain Parquet or Arrow, and
// reads them for training.
//
// Usage:
//
//	sheaf COMMAND [ARGUMENTS] [FLAGS]
//
// Run "sheaf --help" for the commands and "sheaf COMMAND --help" for one's
// flags and examples.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/memory"
	"github.com/sheaf/sheaf/internal/option"
)

const (
	exitSuccess = 0
	exitFailure = 1
	exitUsage   = 2
)

// gracePeriod is how long a command has to wind up after a signal. One that is
// blocked on a pipe or a terminal never would.
const gracePeriod = 2 * time.Second

// version is set by the linker in release builds.
var version string

func main() {
	option.AsFlags = true
	memory.FollowSystem()
	log.SetFlags(0)
	log.SetPrefix("sheaf: ")
	// Without this the runtime ends the process when its output is closed.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop() // A second signal kills.
		time.Sleep(gracePeriod)
		notice("interrupted")
		os.Exit(exitFailure)
	})
	if os.Getenv("SHEAF_END_WITH_PARENT") != "" {
		go whenOrphaned(os.Getppid(), stop)
	}
	os.Exit(report(ctx, dispatch(ctx, os.Args[1:])))
}

// whenOrphaned calls stop once the parent process has ended, as after kill -9,
// which gives it no chance to end its children. Windows does not show that.
func whenOrphaned(parent int, stop func()) {
	for os.Getppid() == parent {
		time.Sleep(100 * time.Millisecond)
	}
	stop()
}

// report prints the outcome of a command and returns the exit code.
func report(ctx context.Context, err error) int {
	var usage *usageError
	switch {
	case err == nil, errors.Is(err, errOutputClosed):
		return exitSuccess
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		notice("interrupted")
		return exitFailure
	case errors.As(err, &usage):
		notice("%v\nRun '%s --help' for usage and examples.", err, fullName(usage.command))
		return exitUsage
	}
	notice("%v", err)
	return exitFailure
}

// usageError is a mistake in the command line itself.
type usageError struct {
	error
	command string // whose help to point to
}

// usagef returns an error that ends the process with exit code 2.
func usagef(format string, args ...any) error {
	return &usageError{error: fmt.Errorf(format, args...)}
}

// notice prints a line on standard error, with control characters made harmless.
func notice(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "sheaf:", humanize.Text(fmt.Sprintf(format, args...)))
}

// errOutputClosed means that the reader of standard output has seen enough.
var errOutputClosed = errors.New("standard output is closed")

// stdout is where commands write. It tells a closed standard output from a
// broken connection elsewhere, which is a failure.
var stdout io.Writer = standardOutput{}

type standardOutput struct{}

func (standardOutput) Write(p []byte) (int, error) {
	n, err := os.Stdout.Write(p)
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	if errors.Is(err, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(err, windowsBrokenPipe) || errors.Is(err, windowsNoData)) {
		err = errOutputClosed
	}
	return n, err
}

// show writes text to standard output.
func show(text string) error {
	_, err := io.WriteString(stdout, text)
	return err
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func versionLine() string {
	v := version
	if info, ok := debug.ReadBuildInfo(); ok && v == "" {
		v = info.Main.Version
	}
	return fmt.Sprintf("sheaf %s (format version %d, %s, %s/%s)\n",
		v, format.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
