package fetch

import (
	"fmt"
	"io"
)

// download is a request in progress for consecutive blocks.
type download struct {
	first, end int64
	done       chan struct{} // closed once data and err are set
	data       []byte
	err        error
}

// launch starts the download of a run. The caller holds f.mu.
func (f *file) launch(first, end int64) {
	d := &download{first: first, end: end, done: make(chan struct{})}
	for block := first; block < end; block++ {
		f.downloads[block] = d
	}
	gaveUp := f.client.gaveUp.Load()
	f.running.Go(func() {
		d.err = f.run(d, gaveUp)
		f.mu.Lock()
		defer f.mu.Unlock()
		for block := first; block < end; block++ {
			delete(f.downloads, block)
		}
		close(d.done)
	})
}

// run waits for its turn and downloads d. If the client has meanwhile given up
// on a request, d fails too: a long queue must not wait out a dead server one
// download at a time.
func (f *file) run(d *download, gaveUp *error) error {
	if !f.ranges {
		f.whole.Lock()
		defer f.whole.Unlock()
	}
	select {
	case f.client.slots <- struct{}{}:
		defer func() { <-f.client.slots }()
	case <-f.ctx.Done():
		return f.ctx.Err()
	}
	if last := f.client.gaveUp.Load(); last != gaveUp {
		return *last
	}

	// Another download, or another process, may have brought some of it by now.
	d.data = make([]byte, f.offset(d.end)-f.offset(d.first))
	missing := f.readCached(d.data, f.offset(d.first))
	if len(missing) == 0 {
		return nil
	}
	if !f.ranges {
		return f.fetchAll(d)
	}
	first, end := missing[0], missing[len(missing)-1]+1
	s := f.stream(first, end)
	defer s.Close()
	return f.receive(s, first, d.data[(first-d.first)*blockSize:f.offset(end)-f.offset(d.first)])
}

// fetchAll caches the whole file, which is all that its server can send, and
// fills d on the way.
func (f *file) fetchAll(d *download) error {
	if f.Size() > f.client.cache.Capacity()/4*3 {
		return fmt.Errorf("the server ignores Range requests, and the cache is too small for the file's %d bytes; "+
			"raise SHEAF_CACHE_SIZE, or use another server", f.Size())
	}
	end := (f.Size() + blockSize - 1) / blockSize
	s := f.stream(0, end)
	defer s.Close()
	buf := make([]byte, min(maxRun*blockSize, f.Size()))
	for first := int64(0); first < end; first += maxRun {
		data := buf[:f.offset(first+maxRun)-f.offset(first)]
		if err := f.receive(s, first, data); err != nil {
			return err
		}
		if from := max(first, d.first); from < min(first+maxRun, d.end) {
			copy(d.data[(from-d.first)*blockSize:], data[(from-first)*blockSize:])
		}
	}
	return nil
}

// offset returns where a block starts, or the size for one past the end.
func (f *file) offset(block int64) int64 { return min(block*blockSize, f.Size()) }

func (f *file) stream(first, end int64) *stream {
	return f.client.stream(f.ctx, Request{Name: f.name, Off: f.offset(first), End: f.offset(end)}, f.version)
}

// receive fills data, a run of blocks that starts with first, and caches it.
func (f *file) receive(s *stream, first int64, data []byte) error {
	if _, err := io.ReadFull(s, data); err != nil {
		return err
	}
	f.cache.Put(first, data)
	return nil
}
