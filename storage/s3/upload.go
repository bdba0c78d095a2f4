package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io/fs"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/storage/internal/fetch"
)

// upload sends a small file in one request and a large one in parts. It holds
// the part being filled and those being sent.
type upload struct {
	store *store
	ctx   context.Context
	name  string

	buf   []byte
	multi *multipart // nil until the first part is full, and after the end
	err   error      // the first failure
}

func (s *store) Create(ctx context.Context, name string) (storage.Upload, error) {
	if err := fetch.CheckName(name); err != nil {
		return nil, err
	}
	return &upload{store: s, ctx: ctx, name: name}, nil
}

func (u *upload) Write(p []byte) (n int, err error) {
	for n < len(p) && u.err == nil {
		room := int(u.store.partSize) - len(u.buf)
		if room == 0 {
			u.fail(u.sendPart())
			continue
		}
		take := min(room, len(p)-n)
		u.buf = append(u.buf, p[n:n+take]...)
		n += take
	}
	return n, u.err
}

func (u *upload) fail(err error) {
	if u.err == nil && err != nil {
		u.err = fmt.Errorf("writing %s: %w", u.store.URL(u.name), err)
	}
}

func (u *upload) sendPart() (err error) {
	s, data := u.store, u.buf
	if u.multi == nil {
		if u.multi, err = s.startMultipart(u.ctx, u.name); err != nil {
			return err
		}
	}
	id := u.multi.id
	err = u.multi.add(func(ctx context.Context, number *int32) (*string, error) {
		sum := contentMD5(data)
		out, err := change(ctx, s, func() (*s3.UploadPartOutput, error) {
			return s.api.UploadPart(ctx, &s3.UploadPartInput{
				Bucket: &s.bucket, Key: s.key(u.name), UploadId: id, PartNumber: number, Body: bytes.NewReader(data),
				ContentMD5: sum,
			})
		})
		if err != nil {
			return nil, err
		}
		return out.ETag, nil
	})
	u.buf = make([]byte, 0, s.partSize)
	return err
}

func contentMD5(data []byte) *string {
	sum := md5.Sum(data)
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}

func (u *upload) Commit() error {
	defer u.Abort()
	if u.err == nil {
		u.fail(u.finish())
	}
	return u.err
}

func (u *upload) finish() error {
	if u.multi == nil {
		_, err := change(u.ctx, u.store, func() (*s3.PutObjectOutput, error) {
			return u.store.api.PutObject(u.ctx, u.store.putInput(u.name, u.buf))
		})
		return err
	}
	if err := u.sendPart(); err != nil {
		return err
	}
	if err := u.multi.complete(u.ctx); err != nil {
		return err
	}
	u.multi = nil
	return nil
}

func (s *store) putInput(name string, data []byte) *s3.PutObjectInput {
	return &s3.PutObjectInput{Bucket: &s.bucket, Key: s.key(name), Body: bytes.NewReader(data),
		ContentMD5: contentMD5(data)}
}

func (u *upload) Abort() {
	if u.multi != nil {
		u.multi.abort()
	}
	u.multi, u.buf = nil, nil
	u.fail(fs.ErrClosed)
}
