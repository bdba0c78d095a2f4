package shard

import (
	"context"

	"github.com/sheaf/sheaf/format"
)

// Lender is a [Reader] that can hand out strings and binaries without copying them.
type Lender interface {
	// Borrow sets dst[i] to the checked bytes of rows[i] in the mapped file. The rows
	// ascend, and may repeat. It reports false if the values do not lie there as they are.
	Borrow(ctx context.Context, dst [][]byte, f format.Field, column int, rows []int64) (bool, error)
}
