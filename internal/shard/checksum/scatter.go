package checksum

import (
	"context"
	"time"

	"github.com/sheaf/sheaf/internal/shard/prefetch"
	"github.com/sheaf/sheaf/storage"
)

// This file makes the waits for scattered ranges overlap, instead of coming one
// after another as each range is read.

const (
	// longRead is the length from which a mapped range is asked of the disk in
	// one go, instead of being faulted in page by page.
	longRead = 32 << 10
	// diskLatency is the mean time to read a range above which it was not in memory.
	diskLatency = 40 * time.Microsecond
	// coldCalls is the number of calls for which Expect then involves the disk.
	coldCalls = 64
	// HintBytes is the most of a range that is worth a Hint. The processor's own
	// prefetcher follows on from there.
	HintBytes = 2 << 10
)

// Expect says that the ranges are about to be read. The caller calls Done on the
// result once they are.
//
// Asking the disk for a mapped range costs a system call, which is more than the
// whole read if the file is in memory. So Expect does that only while reads are
// seen to be slow.
func (f *File) Expect(ctx context.Context, ranges []storage.Range) Expectation {
	if f.mirror != nil && f.unchecked.Load() > 0 {
		f.fetchMissing(ctx, ranges)
	}
	switch {
	case f.data == nil:
		f.src.Prefetch(ctx, ranges...)
		return Expectation{}
	case len(ranges) < 4:
		return Expectation{}
	case f.cold.Load() > 0:
		f.cold.Add(-1)
		f.Prefetch(ctx, ranges...)
	}
	return Expectation{f, time.Since(epoch) + time.Duration(len(ranges))*diskLatency}
}

// epoch lets us read the monotonic clock alone, which is the cheaper one.
var epoch = time.Now()

// Expectation times the reading of some ranges.
type Expectation struct {
	file *File
	due  time.Duration
}

// Done notes whether the reads were slow. A single slow one may only have lost
// its core for a while.
func (e Expectation) Done() {
	if e.file == nil {
		return
	}
	if slow := time.Since(epoch) > e.due; slow != e.file.slow.Load() {
		e.file.slow.Store(slow)
	} else if slow {
		e.file.cold.Store(coldCalls)
	}
}

// Hint starts to bring mapped ranges, up to most bytes of each, into the processor's
// cache. It pays most for a few dozen at a time.
func (f *File) Hint(ranges []storage.Range, most int64) { prefetch.Ranges(f.data, ranges, most) }

// Append appends the bytes of each range to dst.
func (f *File) Append(ctx context.Context, dst []byte, ranges []storage.Range) ([]byte, error) {
	const burst = 16 // The next burst is asked for before this one is copied.
	defer f.Expect(ctx, ranges).Done()
	f.Hint(ranges[:min(burst, len(ranges))], HintBytes)
	var buf []byte
	for i, r := range ranges {
		if i%burst == 0 && i+burst < len(ranges) {
			f.Hint(ranges[i+burst:min(i+2*burst, len(ranges))], HintBytes)
		}
		data := f.ready(r)
		if data == nil {
			var err error
			if data, err = f.Bytes(ctx, r.Off, r.Len, &buf); err != nil {
				return dst, err
			}
		}
		if len(data) == 8 {
			dst = append(dst, data[:8]...) // A constant length is copied without a call.
		} else {
			dst = append(dst, data...)
		}
	}
	return dst, nil
}

// ready returns a short range that is mapped and lies in one checked block, or nil.
func (f *File) ready(r storage.Range) []byte {
	first, end := uint64(r.Off), uint64(r.Off+r.Len)
	block := first >> (f.shift & 63)
	if first < end && end <= uint64(len(f.data)) && r.Len < longRead && block == (end-1)>>(f.shift&63) &&
		block>>5 < uint64(len(f.checked)) && f.checked[block>>5].Load()>>(block&31)&1 != 0 {
		return f.data[first:end]
	}
	return nil
}
