//go:build !linux

package main

import (
	"errors"
	"os"
	"os/exec"
)

// Memory and the page cache are measured on Linux only.

func watchPeak(*exec.Cmd) func() int64 { return func() int64 { return 0 } }

func bytesRead() int64 { return 0 }

func settle() {}

func dropFromCache(*os.File) error { return errors.New("a cold cache can be measured on Linux only") }
