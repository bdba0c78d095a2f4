package reader

import (
	"sync"
	"sync/atomic"
)

// idle returns the number of workers that no read is using.
func (d *Dataset) idle() int { return max(0, d.workers-int(d.busy.Load())) }

// spread calls do for each of n parts, on this goroutine and some helpers, and
// returns the error of the first part that failed.
//
// It waits for parts, not for helpers: one that wakes too late to find a part
// delays nobody.
func (d *Dataset) spread(helpers, n int, do func(part int) error) error {
	var (
		next atomic.Int64
		left sync.WaitGroup
		errs = make([]error, n)
	)
	left.Add(n)
	work := func() {
		for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
			errs[i] = do(int(i))
			left.Done()
		}
	}
	helpers = min(helpers, n-1)
	d.busy.Add(int32(helpers))
	defer d.busy.Add(-int32(helpers))
	for range helpers {
		go work()
	}
	// Go reserves the newest goroutine for this core, and others sleep before they take
	// it. An empty one in that place lets the last helper start tens of microseconds sooner.
	go func() {}()
	work()
	left.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
