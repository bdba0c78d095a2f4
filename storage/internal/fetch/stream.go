package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/sheaf/sheaf/storage"
)

var (
	errChanged = fmt.Errorf("%w; open the dataset again", storage.ErrChanged)
	errShort   = Transient(errors.New("the reply ended early"))
)

// stream reads a range of one version of a file. When a reply breaks off, it
// asks for the rest.
type stream struct {
	client  *Client
	ctx     context.Context
	rest    Request
	version version
	body    *body // nil between replies
}

func (c *Client) stream(ctx context.Context, r Request, v version) *stream {
	return &stream{client: c, ctx: ctx, rest: r, version: v}
}

// Read counts its attempts anew in each call, so only a lack of progress ends a stream.
func (s *stream) Read(p []byte) (n int, err error) {
	if s.rest.Off >= s.rest.End {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), s.rest.End-s.rest.Off)]
	err = s.client.Retry(s.ctx, func() (err error) {
		if s.body == nil {
			err = s.open()
		}
		if err == nil {
			n, err = s.body.Read(p)
		}
		if err != nil {
			s.Close()
		}
		switch {
		case n > 0:
			return nil
		case errors.Is(err, io.EOF):
			return errShort
		}
		return err
	})
	s.rest.Off += int64(n)
	return n, err
}

func (s *stream) open() (err error) {
	s.body, err = s.client.get(s.ctx, s.rest)
	switch {
	case errors.Is(err, errPastEnd) || errors.Is(err, fs.ErrNotExist):
		return errChanged
	case err != nil:
		return err
	case s.body.differs(s.version):
		return errChanged
	case s.body.off > s.rest.Off:
		return fmt.Errorf("the server sends the bytes from %d when asked for those from %d", s.body.off, s.rest.Off)
	}
	_, err = io.CopyN(io.Discard, s.body, s.rest.Off-s.body.off)
	return err
}

func (s *stream) Close() {
	if s.body != nil {
		s.body.Close()
		s.body = nil
	}
}
