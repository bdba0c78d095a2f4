// Package memory sizes budgets to the memory that the process may use, and admits work by its size.
//
// The limit is that of Go's runtime, which GOMEMLIMIT or [FollowSystem] sets.
package memory

import (
	"context"
	"fmt"
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sync/semaphore"

	"github.com/sheaf/sheaf/internal/humanize"
)

func limit() int64 { return debug.SetMemoryLimit(-1) }

// FollowSystem sets the runtime's limit to most of what the container, the machine and
// 'ulimit -v' allow, unless a limit has been set.
func FollowSystem() {
	if limit() != math.MaxInt64 {
		return
	}
	least := uint64(math.MaxInt64)
	for _, ask := range []func() (uint64, error){memlimit.FromCgroup, memlimit.FromSystem, addressSpace} {
		if bytes, err := ask(); err == nil && bytes > 0 {
			least = min(least, bytes)
		}
	}
	debug.SetMemoryLimit(int64(least / 10 * 9))
}

// Budget returns the default size of a cache or a buffer: the usual one, or less in a small container.
func Budget(usual int64) int64 { return min(usual, limit()/6) }

// Afford returns an error if one piece of work needs more than the process may use.
func Afford(bytes int64) error {
	if bytes <= limit() {
		return nil
	}
	return fmt.Errorf("it needs about %s of memory, and this process may use %s; scale it down, or give the job more",
		humanize.Size(bytes), humanize.Size(limit()))
}

// Gate lets work run while the bytes that it needs stay within a budget.
type Gate struct {
	budget int64
	free   *semaphore.Weighted
}

// NewGate returns a gate with the given budget.
func NewGate(bytes int64) *Gate { return &Gate{bytes, semaphore.NewWeighted(bytes)} }

// Run calls work once there is room for it. Work that exceeds the budget runs alone.
func (g *Gate) Run(ctx context.Context, bytes int64, work func() error) error {
	if err := Afford(bytes); err != nil {
		return err
	}
	bytes = min(bytes, g.budget)
	if err := g.free.Acquire(ctx, bytes); err != nil {
		return err
	}
	defer g.free.Release(bytes)
	return work()
}
