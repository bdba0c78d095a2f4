// Package s3 keeps datasets in Amazon S3 or a server that speaks its protocol.
// Importing it makes [storage.Open], and so the reader and the writer, take
// s3://BUCKET/FOLDER locations:
//
//	import _ "github.com/sheaf/sheaf/storage/s3"
//
// Credentials, region and endpoint come from the AWS SDK's usual settings.
package s3

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/storage/internal/fetch"
)

func init() {
	storage.Register("s3", func(ctx context.Context, location string) (storage.Store, error) {
		return Open(ctx, location, Options{})
	})
}

// Options configures a store. The zero value works.
type Options struct {
	storage.RemoteOptions
	// Client makes the requests. The default is made from the SDK's usual
	// settings, and puts the bucket in the path if they name an endpoint.
	Client *s3.Client

	// The defaults of the other fields are in the variables SHEAF_S3_ANONYMOUS, SHEAF_S3_REQUESTER_PAYS,
	// SHEAF_S3_VIRTUAL_HOST, SHEAF_S3_ENCRYPTION and SHEAF_S3_KMS_KEY.

	Anonymous     bool // sends no credentials, for a public bucket
	RequesterPays bool // agrees to pay for the requests
	VirtualHost   bool // puts the bucket in the host's name, whatever the endpoint
	// Encryption asks the server to encrypt what is written: "AES256", or "aws:kms" with an optional KMSKey.
	Encryption, KMSKey string
}

type store struct {
	*fetch.Client
	api            *s3.Client
	bucket, prefix string // The prefix is empty or ends in a slash.

	partSize, copySize int64
	leaseTime          time.Duration

	leases sync.Map // the *lease of each lock held, as keys
}

// Open returns the store at s3://BUCKET/FOLDER. The bucket must exist.
//
// Its Lock fails at once if the holder runs on this machine. If not, it takes a
// few seconds to see that the holder is alive, and up to thirty to take over from
// a dead one.
func Open(ctx context.Context, location string, opts Options) (storage.Store, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	bucket, folder, _ := strings.Cut(strings.TrimRight(rest, "/"), "/")
	if !strings.EqualFold(scheme, "s3") || bucket == "" || folder != "" && fetch.CheckName(folder) != nil {
		return nil, fmt.Errorf("%s: write the location as s3://BUCKET/FOLDER", humanize.Location(location))
	}
	s := &store{bucket: bucket, partSize: 8 << 20, copySize: 1 << 30, leaseTime: 30 * time.Second}
	if folder != "" {
		s.prefix = folder + "/"
	}
	opts, err := opts.withEnvironment()
	if err != nil {
		return nil, err
	}
	if opts.Client == nil {
		if opts.Client, err = defaultClient(ctx, opts); err != nil {
			return nil, fmt.Errorf("%s: %w", location, err)
		}
	}
	given := opts.Client.Options()
	id := aws.ToString(given.BaseEndpoint) + " " + s.URL("")
	if s.Client, err = fetch.NewClient(s, id, opts.RemoteOptions); err != nil {
		return nil, err
	}
	s.Attempts = cmp.Or(given.RetryMaxAttempts, s.Attempts)
	s.api = s3.New(given, opts.adjust)
	return s, nil
}

func (s *store) URL(name string) string { return "s3://" + s.bucket + "/" + s.prefix + name }

func (s *store) key(name string) *string { return aws.String(s.prefix + name) }

func (s *store) Get(ctx context.Context, r fetch.Request) (*http.Response, error) {
	out, err := s.api.GetObject(ctx,
		&s3.GetObjectInput{Bucket: &s.bucket, Key: s.key(r.Name), Range: aws.String(r.Range())})
	if err != nil {
		return nil, s.explain(err)
	}
	reply := *awsmiddleware.GetRawResponse(out.ResultMetadata).(*smithyhttp.Response).Response
	reply.Body = out.Body
	return &reply, nil
}

func (s *store) List(ctx context.Context, dir string) ([]storage.Entry, error) {
	prefix := s.prefix
	if dir != "." {
		if err := fetch.CheckName(dir); err != nil {
			return nil, err
		}
		prefix += dir + "/"
	}
	var entries []storage.Entry
	pages := s3.NewListObjectsV2Paginator(s.api, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := call(ctx, s, func() (*s3.ListObjectsV2Output, error) { return pages.NextPage(ctx) })
		if err != nil {
			return nil, fmt.Errorf("listing s3://%s/%s: %w", s.bucket, prefix, err)
		}
		for _, object := range page.Contents {
			// Consoles and Hadoop make a folder of an empty object whose key ends in a slash.
			if key := aws.ToString(object.Key); !strings.HasSuffix(key, "/") {
				entries = append(entries,
					storage.Entry{Name: strings.TrimPrefix(key, s.prefix), Size: aws.ToInt64(object.Size)})
			}
		}
	}
	slices.SortFunc(entries, func(a, b storage.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

func (s *store) Remove(ctx context.Context, name string) error {
	if err := fetch.CheckName(name); err != nil {
		return err
	}
	_, err := change(ctx, s, func() (*s3.DeleteObjectOutput, error) { return s.delete(ctx, name) })
	if err != nil && fetch.Status(err) != http.StatusNotFound {
		return fmt.Errorf("removing %s: %w", s.URL(name), err)
	}
	return nil
}

func (s *store) delete(ctx context.Context, name string) (*s3.DeleteObjectOutput, error) {
	return s.api.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: s.key(name)})
}

func (s *store) head(ctx context.Context, name string) (*s3.HeadObjectOutput, error) {
	return call(ctx, s, func() (*s3.HeadObjectOutput, error) {
		return s.api.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: s.key(name)})
	})
}
