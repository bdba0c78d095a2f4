package main

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// procNumber returns the number after a label in a file of /proc, or 0.
func procNumber(file, label string) int64 {
	text, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut(string(text), "\n"+label)
	if fields := strings.Fields(rest); len(fields) > 0 {
		n, _ := strconv.ParseInt(fields[0], 10, 64)
		return n
	}
	return 0
}

// watchPeak follows the most resident bytes that a started process has had,
// until the function that it returns is called. The figure from wait4 will not do:
// it counts the memory that this process had when it forked.
func watchPeak(cmd *exec.Cmd) func() int64 {
	stop, peak := make(chan struct{}), make(chan int64)
	go func() {
		var most int64
		for tick := time.Tick(10 * time.Millisecond); ; {
			select {
			case <-tick:
				most = max(most, procNumber("/proc/"+strconv.Itoa(cmd.Process.Pid)+"/status", "VmHWM:")<<10)
			case <-stop:
				peak <- most
				return
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-peak
	}
}

// bytesRead returns the bytes that this process has caused to be read from disk.
func bytesRead() int64 { return procNumber("/proc/self/io", "read_bytes:") }

// settle waits for earlier writes, so that they slow down no measurement.
func settle() { unix.Sync() }

func dropFromCache(f *os.File) error { return unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED) }
