package convert

import (
	"sync"

	"github.com/sheaf/sheaf/internal/option"
)

// reporter passes notices and progress to the caller, one at a time.
type reporter struct {
	mu         sync.Mutex
	shown      map[string]bool
	onNotice   func(string)
	onProgress func(Progress)
}

func newReporter(opts Options) *reporter {
	return &reporter{shown: map[string]bool{}, onNotice: opts.Notice, onProgress: opts.Progress}
}

func (r *reporter) notice(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.onNotice != nil && !r.shown[text] {
		r.shown[text] = true
		r.onNotice(text)
	}
}

func (r *reporter) noticef(format string, args ...any) { r.notice(option.Sprintf(format, args...)) }

func (r *reporter) progress(phase Phase, done, total int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.onProgress != nil {
		r.onProgress(Progress{Phase: phase, Done: done, Total: max(done, total)})
	}
}
