package extsort

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/storage"
)

// Run is a stored file of sorted rows.
type Run struct {
	Name    string `json:"name"`
	Bytes   int64  `json:"bytes"`
	Largest int64  `json:"largest_block"` // in bytes
}

// writeRun stores the blocks that produce writes.
func (s *Sorter) writeRun(ctx context.Context, name string, produce func(write func([]byte) error) error) (Run, error) {
	upload, err := s.Store.Create(ctx, name)
	if err != nil {
		return Run{}, err
	}
	defer upload.Abort()
	run := Run{Name: name}
	err = produce(func(block []byte) error {
		run.Bytes, run.Largest = run.Bytes+int64(len(block)), max(run.Largest, int64(len(block)))
		_, err := upload.Write(block)
		return err
	})
	if err != nil {
		return Run{}, err
	}
	return run, upload.Commit()
}

// runReader reads a run block by block.
type runReader struct {
	Run
	file   storage.File
	offset int64
}

// next reads the next block into b, which is empty, and leaves it so at the end
// of the run. It reuses *buf.
func (r *runReader) next(ctx context.Context, b *format.Batch, buf *[]byte) error {
	if r.offset == r.Bytes {
		return nil
	}
	corrupt := func() error {
		return fmt.Errorf("%s: %w: the block at byte %d is not as it was written", r.Name, format.ErrCorrupt, r.offset)
	}
	var header [headerBytes]byte
	if r.file.Size() != r.Bytes || r.Bytes-r.offset < headerBytes {
		return corrupt()
	}
	if err := r.file.ReadAt(ctx, header[:], r.offset); err != nil {
		return err
	}
	size := int64(le.Uint32(header[:]))
	if headerBytes+size > min(r.Largest, r.Bytes-r.offset) {
		return corrupt()
	}
	*buf = slices.Grow((*buf)[:0], int(size))[:size]
	if err := r.file.ReadAt(ctx, *buf, r.offset+headerBytes); err != nil {
		return err
	}
	if crc32.Checksum(*buf, castagnoli) != le.Uint32(header[4:]) || !decodeBody(b, *buf) {
		return corrupt()
	}
	r.offset += headerBytes + size
	return nil
}
