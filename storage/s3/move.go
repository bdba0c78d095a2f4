package s3

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/storage/internal/fetch"
)

const parallelMoves = 16

var errNoResult = fetch.Transient(errors.New("the reply to a copy does not say how it went"))

// Move has the server copy each file, then removes the original. After a failure
// it starts no more, but lets those under way end: a copy that was cancelled
// could still appear later, behind the back of a caller that clears up.
func (s *store) Move(ctx context.Context, moves ...storage.Move) error {
	g, failed := errgroup.WithContext(ctx)
	g.SetLimit(parallelMoves)
	for _, m := range moves {
		g.Go(func() error {
			if failed.Err() != nil {
				return ctx.Err()
			}
			if err := s.move(ctx, m); err != nil {
				return fmt.Errorf("moving %s to %s: %w", s.URL(m.From), m.To, err)
			}
			return nil
		})
	}
	return g.Wait()
}

func (s *store) move(ctx context.Context, m storage.Move) error {
	if err := errors.Join(fetch.CheckName(m.From), fetch.CheckName(m.To)); err != nil {
		return err
	}
	head, err := s.head(ctx, m.From)
	if err != nil || m.From == m.To {
		return err
	}
	source := strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(s.bucket + "/" + *s.key(m.From)))
	if size := aws.ToInt64(head.ContentLength); size > s.copySize {
		err = s.copyParts(ctx, source, m.To, size)
	} else {
		err = s.copyWhole(ctx, source, m.To)
	}
	if err != nil {
		return err
	}
	return s.Remove(ctx, m.From)
}

func (s *store) copyWhole(ctx context.Context, source, name string) error {
	_, err := change(ctx, s, func() (*s3.CopyObjectOutput, error) {
		out, err := s.api.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &s.bucket, Key: s.key(name), CopySource: &source})
		if err == nil && (out.CopyObjectResult == nil || out.CopyObjectResult.ETag == nil) {
			err = errNoResult
		}
		return out, err
	})
	return err
}

// copyParts copies a file that is too large for one request.
func (s *store) copyParts(ctx context.Context, source, name string, size int64) error {
	m, err := s.startMultipart(ctx, name)
	if err != nil {
		return err
	}
	for off := int64(0); off < size && err == nil; off += s.copySize {
		part := fetch.Request{Off: off, End: min(off+s.copySize, size)}
		err = m.add(func(ctx context.Context, number *int32) (*string, error) {
			return change(ctx, s, func() (*string, error) {
				out, err := s.api.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
					Bucket: &s.bucket, Key: s.key(name), UploadId: m.id, PartNumber: number,
					CopySource: &source, CopySourceRange: aws.String(part.Range()),
				})
				if err != nil {
					return nil, err
				} else if out.CopyPartResult == nil {
					return nil, errNoResult
				}
				return out.CopyPartResult.ETag, nil
			})
		})
	}
	if err == nil {
		err = m.complete(ctx)
	}
	if err != nil {
		m.abort()
	}
	return err
}
