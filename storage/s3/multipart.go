package s3

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/internal/option"
)

const (
	maxParts      = 10_000 // S3's limit
	parallelParts = 3
	// tidyTime bounds the clearing up that goes on after a context has ended.
	tidyTime = 10 * time.Second
	// markKey names the metadata that tells an object from others of its name.
	markKey = "sheaf-upload"
)

// multipart is an object being put together from parts.
type multipart struct {
	store *store
	name  string
	id    *string
	mark  string

	parts   []*types.CompletedPart
	sending *errgroup.Group
	ctx     context.Context // of the parts; ends when one fails
	cancel  context.CancelFunc
}

func (s *store) startMultipart(ctx context.Context, name string) (*multipart, error) {
	s.abortAbandoned(ctx, name)
	m := &multipart{store: s, name: name, mark: rand.Text()}
	out, err := change(ctx, s, func() (*s3.CreateMultipartUploadOutput, error) {
		return s.api.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
			Bucket: &s.bucket, Key: s.key(name), Metadata: map[string]string{markKey: m.mark},
		})
	})
	if err != nil {
		return nil, err
	}
	m.id = out.UploadId
	ctx, m.cancel = context.WithCancel(ctx)
	m.sending, m.ctx = errgroup.WithContext(ctx)
	m.sending.SetLimit(parallelParts)
	return m, nil
}

// abortAbandoned frees the parts that a killed writer left under a name, which
// no listing shows but which are paid for. Only a lock proves them abandoned.
func (s *store) abortAbandoned(ctx context.Context, name string) {
	if !s.holdsLock() {
		return
	}
	out, err := change(ctx, s, func() (*s3.ListMultipartUploadsOutput, error) {
		return s.api.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: &s.bucket, Prefix: s.key(name)})
	})
	if err != nil {
		return // It takes a permission that writing does not need.
	}
	for _, u := range out.Uploads {
		if aws.ToString(u.Key) == *s.key(name) {
			s.abort(ctx, name, u.UploadId)
		}
	}
}

func (s *store) abort(ctx context.Context, name string, id *string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
	defer cancel()
	_, _ = call(ctx, s, func() (*s3.AbortMultipartUploadOutput, error) {
		return s.api.AbortMultipartUpload(ctx,
			&s3.AbortMultipartUploadInput{Bucket: &s.bucket, Key: s.key(name), UploadId: id})
	})
}

// add sends the next part in the background, once there is room for it. It
// returns the failure of any earlier part.
func (m *multipart) add(send func(ctx context.Context, number *int32) (etag *string, err error)) error {
	if len(m.parts) == maxParts {
		return option.Errorf("the file needs more than %d parts; use a smaller {ShardSize}", maxParts)
	}
	part := &types.CompletedPart{PartNumber: aws.Int32(int32(len(m.parts) + 1))}
	m.parts = append(m.parts, part)
	m.sending.Go(func() (err error) {
		part.ETag, err = send(m.ctx, part.PartNumber)
		return err
	})
	return context.Cause(m.ctx)
}

// complete makes the object visible.
func (m *multipart) complete(ctx context.Context) error {
	defer m.cancel()
	if err := m.sending.Wait(); err != nil {
		return err
	}
	s, all := m.store, new(types.CompletedMultipartUpload)
	for _, part := range m.parts {
		all.Parts = append(all.Parts, *part)
	}
	_, err := change(ctx, s, func() (*s3.CompleteMultipartUploadOutput, error) {
		return s.api.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: &s.bucket, Key: s.key(m.name), UploadId: m.id, MultipartUpload: all,
		})
	})
	if err != nil {
		// If only the reply was lost, the repeated request finds no such upload.
		if head, headErr := s.head(ctx, m.name); headErr == nil && head.Metadata[markKey] == m.mark {
			return nil
		}
	}
	return err
}

func (m *multipart) abort() {
	m.cancel()
	_ = m.sending.Wait()
	m.store.abort(m.ctx, m.name, m.id)
}
