//go:build !linux

package storage

import "os"

func writeDirect(*os.File, []byte) int { return 0 }
