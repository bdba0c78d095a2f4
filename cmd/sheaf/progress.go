package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/internal/humanize"
)

const redrawEvery = 100 * time.Millisecond

// progressBar keeps one line of a terminal up to date. It moves only by carriage
// return, which every terminal knows. Elsewhere it draws nothing.
type progressBar struct {
	enabled bool
	first   convert.Progress // of the phase; a resumed one does not start at 0
	began   time.Time
	last    convert.Progress
	drawnAt time.Time
	drawn   int // columns
}

func newProgressBar() *progressBar {
	return &progressBar{enabled: isTerminal(os.Stderr)}
}

func (b *progressBar) update(p convert.Progress) {
	if !b.enabled {
		return
	}
	now := time.Now()
	if p.Phase != b.last.Phase || p.Done < b.last.Done {
		b.first, b.began = p, now
	}
	b.last = p
	if now.Sub(b.drawnAt) < redrawEvery || p.Done == b.first.Done {
		return
	}
	width, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	line := progressLine(p, p.Done-b.first.Done, now.Sub(b.began), width-1)
	fmt.Fprintf(os.Stderr, "\r%-*s", min(b.drawn, width-1), line)
	b.drawnAt, b.drawn = now, len(line)
}

// notice prints a line above the bar.
func (b *progressBar) notice(text string) {
	b.clear()
	notice("%s", text)
}

func (b *progressBar) clear() {
	if b.drawn > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", b.drawn, "")
		b.drawn = 0
	}
}

// progressLine fits p into width columns. The rate is that of gained in elapsed.
func progressLine(p convert.Progress, gained int64, elapsed time.Duration, width int) string {
	amount := humanize.Size
	if p.Phase == convert.Merging {
		amount = func(n int64) string { return humanize.Count(n, "row") }
	}
	share := float64(p.Done) / float64(max(p.Total, 1))
	rate := float64(gained) / max(elapsed.Seconds(), 1e-3)
	left := time.Duration(min(float64(p.Total-p.Done)/rate, 1e9) * float64(time.Second)).Round(time.Second)
	figures := fmt.Sprintf("%3d%%  %s/s  %s left", int(100*share), amount(int64(rate)), left)

	line := fmt.Sprintf("%-10s ", p.Phase)
	const figuresRoom, longestBar = 40, 40
	if cells := min(width-len(line)-figuresRoom, longestBar); cells > 0 {
		line += fmt.Sprintf("[%-*s] ", cells, strings.Repeat("=", int(share*float64(cells))))
	}
	line += figures
	return line[:min(len(line), width)]
}
