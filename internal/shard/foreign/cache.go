package foreign

import (
	"sync"

	"github.com/sheaf/sheaf/internal/cache"
)

// Cache keeps what was decoded from the files of one dataset, so that the rows
// of a large page share its decode. It is safe for concurrent use.
//
// Beyond its budget it holds the latest page of each column. Without that, a scan
// would decode pages that exceed the budget again for each piece of them.
type Cache struct {
	budget *cache.Budget
	latest sync.Map // from lane to latestValue
}

// NewCache returns a cache that draws on a budget.
func NewCache(budget *cache.Budget) *Cache { return &Cache{budget: budget} }

// A lane names a series of cached values that a scan uses in turn, such as the data
// pages of one leaf. The latest value of each lane is always kept.
type lane struct{ column, leaf, role int }

type latestValue struct{ slot, value any }

// cached returns the value of a slot, calling load for it and its size if need be.
func cached[T any](c *Cache, l lane, slot *cache.Slot[T], load func() (*T, int, error)) (*T, error) {
	if v := slot.Get(); v != nil {
		return v, nil
	}
	if h, ok := c.latest.Load(l); ok && h.(latestValue).slot == any(slot) {
		return h.(latestValue).value.(*T), nil
	}
	v, err := slot.Load(c.budget, load)
	if err == nil {
		c.latest.Store(l, latestValue{slot, v})
	}
	return v, err
}
