package main

import (
	"os"
	"syscall"
)

// peakMemory returns the most resident bytes that a finished process had.
func peakMemory(p *os.ProcessState) int64 { return int64(p.SysUsage().(*syscall.Rusage).Maxrss) << 10 }
