package storage

import (
	"errors"
	"time"
)

// RemoteOptions are the settings that all stores across a network share.
type RemoteOptions struct {
	// CacheDir is the folder of the disk cache, which processes may share. The
	// default is $SHEAF_CACHE_DIR, or else "sheaf" in [os.UserCacheDir].
	CacheDir string
	// CacheSize limits the disk cache, in bytes; a negative size turns it off.
	// The default is $SHEAF_CACHE_SIZE, or else 10 GiB.
	CacheSize int64
	// RetryDelay is the wait before a failed request is first repeated. It
	// doubles for each of nine repeats. The default is 50 ms.
	RetryDelay time.Duration
}

// ErrChanged means that a dataset or a remote file was replaced after it was opened.
var ErrChanged = errors.New("the file changed while it was being read")

// Cached is a [File] that may answer from a copy.
type Cached interface {
	// Forget drops the copy of a range, so that the next read of it asks the
	// origin. A reader calls it before it takes wrong bytes for damage.
	Forget(Range)
}
