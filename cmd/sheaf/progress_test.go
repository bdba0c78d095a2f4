package main

import (
	"testing"
	"time"

	"github.com/sheaf/sheaf/convert"
)

func TestProgressLine(t *testing.T) {
	// A resumed run has done half, but only 10 MiB of that in its two seconds.
	half := convert.Progress{Phase: convert.Converting, Done: 400 << 20, Total: 800 << 20}
	for width, want := range map[int]string{
		61: "converting [=====     ]  50%  5 MiB/s  1m20s left",
		40: "converting  50%  5 MiB/s  1m20s left",
		15: "converting  50%",
	} {
		if got := progressLine(half, 10<<20, 2*time.Second, width); got != want {
			t.Errorf("in %d columns: got %q, want %q", width, got, want)
		}
	}
	got := progressLine(convert.Progress{Phase: convert.Merging, Done: 3000, Total: 4000}, 3000, time.Second, 50)
	if want := "merging     75%  3,000 rows/s  0s left"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
