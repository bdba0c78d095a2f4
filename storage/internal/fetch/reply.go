package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Request asks for the bytes [Off, End) of a file.
type Request struct {
	Name     string
	Off, End int64
	Opens    bool // It asks which version of the file is the current one.
	Fresh    bool // Caches on the way must not answer.
}

// Range returns the value of the Range header.
func (r Request) Range() string { return fmt.Sprintf("bytes=%d-%d", r.Off, r.End-1) }

// version is what the server says to identify a file's content.
type version struct {
	size           int64 // negative if unknown
	etag, modified string
}

// differs reports whether the versions disagree on something that both state.
func (v version) differs(w version) bool {
	switch {
	case v.size >= 0 && w.size >= 0 && v.size != w.size:
		return true
	case v.etag != "" && w.etag != "":
		return v.etag != w.etag
	}
	return v.modified != "" && w.modified != "" && v.modified != w.modified
}

// body is a reply being read. It fails if the server falls silent.
type body struct {
	version
	partial bool  // The server honoured the range.
	off     int64 // in the file, of the next byte

	reader   io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
	stall    time.Duration
}

var errStalled = errors.New("the server stopped sending")

// get makes one request.
func (c *Client) get(ctx context.Context, r Request) (*body, error) {
	b := &body{stall: c.stall}
	b.ctx, b.cancel = context.WithCancelCause(ctx)
	b.watchdog = time.AfterFunc(c.stall, func() { b.cancel(errStalled) })
	defer b.watchdog.Stop()
	reply, err := c.origin.Get(b.ctx, r) //nolint:bodyclose // b.Close does.
	if err != nil {
		if errors.Is(context.Cause(b.ctx), errStalled) {
			err = Transient(errStalled)
		}
		b.cancel(nil)
		return nil, err
	}
	b.reader = reply.Body
	if err := b.parse(reply); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *body) parse(reply *http.Response) error {
	h := reply.Header
	if coding := h.Get("Content-Encoding"); coding != "" && coding != "identity" && coding != "aws-chunked" {
		return fmt.Errorf("the server sends the file as %q; have it serve the bytes as they are", coding)
	}
	b.version = version{reply.ContentLength, strings.TrimPrefix(h.Get("ETag"), "W/"), h.Get("Last-Modified")}
	text := h.Get("Content-Range")
	if b.partial = text != "" || reply.StatusCode == http.StatusPartialContent; !b.partial {
		return nil
	}
	var last int64
	_, err := fmt.Sscanf(text, "bytes %d-%d/%d", &b.off, &last, &b.size)
	switch {
	case err == nil && b.size == 0: // Some servers answer so for an empty file.
		return errPastEnd
	case err != nil || b.off < 0 || last < b.off || b.size <= last:
		return fmt.Errorf("the server sends the Content-Range %q, "+
			"which does not say what part of how many bytes follows", text)
	}
	return nil
}

func (b *body) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.stall)
	n, err := b.reader.Read(p)
	b.watchdog.Stop()
	b.off += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		if cause := context.Cause(b.ctx); cause != nil {
			err = cause
		}
		err = Transient(fmt.Errorf("the reply broke off: %w", err))
	}
	return n, err
}

func (b *body) Close() {
	_ = b.reader.Close()
	b.cancel(nil)
}
