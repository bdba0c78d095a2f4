package main

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/sheaf/sheaf/convert"
)

const redrawAfter = 100 * time.Millisecond

// progressBar shows how far the phase of a conversion is.
type progressBar struct {
	terminal io.Writer                // nil to draw nothing
	bar      *progressbar.ProgressBar // nil until the first phase
	start    convert.Progress         // A resumed phase shows the work that it had left.
	done     int64
}

func newProgressBar() *progressBar {
	// The Python package passes the bar on from a pipe, as to a notebook.
	if !isTerminal(os.Stderr) && os.Getenv("SHEAF_PROGRESS") == "" {
		return new(progressBar)
	}
	return &progressBar{terminal: os.Stderr}
}

func (b *progressBar) update(p convert.Progress) {
	if b.terminal == nil {
		return
	}
	if p.Phase != b.start.Phase || p.Done < b.done {
		b.clear()
		b.start, b.bar = p, progressbar.NewOptions64(max(p.Total-p.Done, 1),
			progressbar.OptionSetWriter(b.terminal), progressbar.OptionThrottle(redrawAfter),
			progressbar.OptionSetDescription(string(p.Phase)), progressbar.OptionSetWidth(20),
			progressbar.OptionShowBytes(p.Phase != convert.Merging), progressbar.OptionUseIECUnits(true),
			progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
	}
	if b.done = p.Done; p.Done > b.start.Done {
		_ = b.bar.Set64(p.Done - b.start.Done) // A bar that cannot be drawn is no reason to stop.
	}
}

// notice prints a line above the bar.
func (b *progressBar) notice(text string) {
	b.clear()
	notice("%s", text)
}

func (b *progressBar) clear() {
	if b.bar != nil {
		_ = b.bar.Clear()
	}
}
