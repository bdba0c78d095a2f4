package main

import (
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/convert"
)

func TestProgressOfAResumedPhase(t *testing.T) {
	var terminal strings.Builder
	bar := &progressBar{terminal: &terminal}
	bar.update(convert.Progress{Phase: convert.Converting, Done: 600, Total: 1000})
	time.Sleep(redrawAfter)
	bar.update(convert.Progress{Phase: convert.Converting, Done: 700, Total: 1000})
	if got := terminal.String(); !strings.Contains(got, "converting  25%") {
		t.Errorf("drew %q", got)
	}
	bar.clear()
	lines := strings.Split(strings.TrimRight(terminal.String(), "\r"), "\r")
	if last := lines[len(lines)-1]; strings.TrimSpace(last) != "" {
		t.Errorf("left %q", last)
	}
}
