package memory

import (
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestGateKeepsToItsBudget(t *testing.T) {
	var held atomic.Int64
	var all sync.WaitGroup
	gate := NewGate(100)
	for i := range int64(40) {
		all.Go(func() {
			bytes := 10 + 3*i
			if err := gate.Run(t.Context(), bytes, func() error {
				if now := held.Add(bytes); now > max(100, bytes) {
					t.Errorf("%d bytes are in use", now)
				}
				time.Sleep(100 * time.Microsecond)
				held.Add(-bytes)
				return nil
			}); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestBudgetsFollowTheLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(600 << 20))
	if FollowSystem(); Budget(1<<30) != 100<<20 || Budget(5) != 5 || Afford(600<<20) != nil {
		t.Errorf("under 600 MiB a budget is %d", Budget(1<<30))
	}
	if err := Afford(1 << 30); err == nil || !strings.Contains(err.Error(), "600") {
		t.Errorf("got %v", err)
	}
}
