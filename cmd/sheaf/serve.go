package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/reader"
)

func init() {
	register(command{
		name:    "__serve",
		args:    "DIR",
		summary: "Answer the requests of Python's sheaf.Dataset",
		about: `The exchange may change with any release. Its numbers are little-endian int64.
A request on standard input is a form (0 for a pickled list of dicts, 1 for an
Arrow stream), a count and that many row numbers. A reply is a length and that
many bytes. The first comes unasked, and describes the dataset in JSON.`,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules
sheaf __serve molecules < /dev/null > description`,
		setup: func(flags *pflag.FlagSet) action {
			columns := flags.StringSlice("columns", nil, "read only the columns `A,B`, in that order")
			return func(ctx context.Context, args []string) error {
				ds, err := openDataset(ctx, args[0], *columns)
				if err != nil {
					return err
				}
				defer ds.Close()
				return (&rowServer{ds: ds, requests: bufio.NewReader(os.Stdin)}).serve(ctx)
			}
		},
	})
}

// rowServer answers requests for rows. Its buffers are reused from one to the next.
type rowServer struct {
	ds       *reader.Dataset
	requests io.Reader
	request  bytes.Buffer
	reply    bytes.Buffer
	batch    format.Batch
}

// serve answers until the requests end. Any failure ends it too.
func (s *rowServer) serve(ctx context.Context) error {
	err := s.send(func() error {
		return json.NewEncoder(&s.reply).Encode(map[string]any{
			"rows": s.ds.Len(), "id": s.ds.ID(), "columns": s.ds.Schema().Names(),
		})
	})
	for err == nil {
		var head [2]int64 // the form and the count
		if _, err = io.ReadFull(s.requests, cast.Slice[byte](head[:])); errors.Is(err, io.EOF) {
			return nil
		}
		s.request.Reset()
		if err == nil {
			_, err = io.CopyN(&s.request, s.requests, 8*head[1])
		}
		if err != nil {
			return fmt.Errorf("reading a request: %w", err)
		}
		err = s.send(func() error { return s.answer(ctx, head[0] == 1, cast.Slice[int64](s.request.Bytes())) })
	}
	return err
}

// send writes the reply that fill makes, after its length.
func (s *rowServer) send(fill func() error) error {
	s.reply.Reset()
	s.reply.Write(make([]byte, 8))
	if err := fill(); err != nil {
		return err
	}
	binary.LittleEndian.PutUint64(s.reply.Bytes(), uint64(s.reply.Len()-8))
	_, err := stdout.Write(s.reply.Bytes())
	return err
}

func (s *rowServer) answer(ctx context.Context, asArrow bool, rows []int64) error {
	if !asArrow {
		return writeRows(ctx, emit.NewPickler(&s.reply), s.ds, rows, &s.batch)
	}
	w, err := emit.NewWriter(&s.reply, s.ds.Schema(), emit.Options{Format: emit.Arrow})
	if err != nil {
		return err
	}
	return writeRows(ctx, w, s.ds, rows, &s.batch)
}
