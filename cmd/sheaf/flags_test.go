package main

import (
	"testing"

	"github.com/spf13/pflag"
)

func TestACacheOfZeroIsNotTheDefault(t *testing.T) {
	for text, want := range map[string]int64{"0": -1, "2K": 2048} {
		var size int64
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		cacheVar(flags, &size, "cache", 1<<30, "")
		if err := flags.Set("cache", text); err != nil || size != want {
			t.Errorf("--cache %s gives %d, %v; want %d", text, size, err, want)
		}
	}
}
