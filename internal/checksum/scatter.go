package checksum

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/sheaf/sheaf/storage"
)

const (
	cacheLine = 64
	// longRead is the length from which a mapped range is asked of the disk in
	// one go, instead of being faulted in page by page.
	longRead = 32 << 10
	// diskLatency is the mean time to touch a range above which it was not in memory.
	diskLatency = 20 * time.Microsecond
	// coldCalls is the number of calls for which Touch then involves the disk.
	coldCalls = 64
)

// Prefetch passes the ranges on to the storage.
func (f *File) Prefetch(ctx context.Context, ranges ...storage.Range) { f.src.Prefetch(ctx, ranges...) }

// Touch brings scattered ranges near the processor, so that the waits for them
// overlap instead of coming one after another as each is decoded.
//
// For a mapped file it loads a byte of each cache line. Asking the disk first
// costs a system call for each range, which is more than the whole read if the
// file is in memory, so Touch does that only while loads are seen to be slow.
func (f *File) Touch(ctx context.Context, ranges []storage.Range) {
	if f.data == nil {
		f.src.Prefetch(ctx, ranges...)
		return
	}
	if len(ranges) < 4 {
		f.load(ranges)
		return
	}
	if f.cold.Load() > 0 {
		f.cold.Add(-1)
		f.src.Prefetch(ctx, ranges...)
	}
	start := time.Since(epoch)
	f.load(ranges)
	// A single slow call may only have lost its core for a while.
	slow := time.Since(epoch)-start > time.Duration(len(ranges))*diskLatency
	if wasSlow := f.slow.Load(); slow != wasSlow {
		f.slow.Store(slow)
	} else if slow {
		f.cold.Store(coldCalls)
	}
}

// epoch lets Touch read the monotonic clock alone, which is the cheaper one.
var epoch = time.Now()

func (f *File) load(ranges []storage.Range) {
	var sum byte
	data := f.data
	for _, r := range ranges {
		if r.Len <= 0 || r.Len >= longRead || r.Off < 0 || r.Off > int64(len(data))-r.Len {
			continue
		}
		last := r.Off + r.Len - 1
		for at := r.Off; at < last; at += cacheLine {
			sum += data[at]
		}
		sum += data[last]
	}
	runtime.KeepAlive(sum)
}

// Append appends the bytes of each range to dst.
func (f *File) Append(ctx context.Context, dst []byte, ranges []storage.Range) ([]byte, error) {
	var total, longest int64
	for _, r := range ranges {
		if err := f.inBounds(r.Off, r.Len); err != nil {
			return dst, err
		}
		total, longest = total+r.Len, max(longest, r.Len)
	}
	dst = slices.Grow(dst, int(total))
	f.Touch(ctx, ranges)
	if f.data == nil || longest >= longRead {
		var buf []byte
		for _, r := range ranges {
			data, err := f.Bytes(ctx, r.Off, r.Len, &buf)
			if err != nil {
				return dst, err
			}
			dst = append(dst, data...)
		}
		return dst, nil
	}
	unchecked := f.unchecked.Load() > 0
	for _, r := range ranges {
		if unchecked && r.Len > 0 {
			if err := f.checkMapped(r.Off, r.Len); err != nil {
				return dst, err
			}
		}
		if data := f.data[r.Off : r.Off+r.Len]; len(data) == 8 {
			dst = append(dst, data[:8]...) // a constant length copies without a call
		} else {
			dst = append(dst, data...)
		}
	}
	return dst, nil
}
