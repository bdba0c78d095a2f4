package s3

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/sheaf/sheaf/storage/internal/fetch"
)

// withEnvironment returns the options, with those that are not set taken from their variables.
func (o Options) withEnvironment() (Options, error) {
	for name, option := range map[string]*bool{
		"SHEAF_S3_ANONYMOUS": &o.Anonymous, "SHEAF_S3_REQUESTER_PAYS": &o.RequesterPays,
		"SHEAF_S3_VIRTUAL_HOST": &o.VirtualHost,
	} {
		set, err := strconv.ParseBool(cmp.Or(os.Getenv(name), "false"))
		if err != nil {
			return o, fmt.Errorf("%s is %q; set it to true or false", name, os.Getenv(name))
		}
		*option = *option || set
	}
	o.Encryption, o.KMSKey = cmp.Or(o.Encryption, os.Getenv("SHEAF_S3_ENCRYPTION")),
		cmp.Or(o.KMSKey, os.Getenv("SHEAF_S3_KMS_KEY"))
	if o.KMSKey != "" {
		o.Encryption = cmp.Or(o.Encryption, "aws:kms")
	}
	return o, nil
}

func defaultClient(ctx context.Context, opts Options) (*s3.Client, error) {
	transport := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost = 2 * fetch.Requests
		t.ResponseHeaderTimeout = 5 * time.Minute // Some servers are silent during a copy.
	})
	load := func(ctx context.Context) (aws.Config, error) {
		return config.LoadDefaultConfig(ctx, config.WithHTTPClient(transport),
			config.WithDefaultRegion("us-east-1"), config.WithLogger(logging.Nop{}))
	}
	cfg, err := load(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the AWS settings: %w", err)
	}
	// The settings are read anew for each refresh, since a helper may have rewritten the credentials file.
	cfg.Credentials = aws.NewCredentialsCache(aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials,
		error) {
		cfg, err := load(ctx)
		if err != nil {
			return aws.Credentials{}, err
		}
		return cfg.Credentials.Retrieve(ctx)
	}))
	if !opts.Anonymous {
		if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
			return nil, fmt.Errorf("no AWS credentials: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and "+
				"AWS_SECRET_ACCESS_KEY, "+
				"or for a public bucket SHEAF_S3_ANONYMOUS=true (%w)", err)
		}
	}
	return s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = o.BaseEndpoint != nil }), nil
}

// adjust changes a client's settings to those that a store needs.
func (o Options) adjust(client *s3.Options) {
	// The SDK's retries would multiply ours, which also cover replies that break off.
	client.Retryer, client.RetryMaxAttempts = aws.NopRetryer{}, 0
	// Uploads carry Content-MD5, which unlike these checksums every server knows.
	client.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	client.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	if client.UsePathStyle = client.UsePathStyle && !o.VirtualHost; o.Anonymous {
		client.Credentials = aws.AnonymousCredentials{}
	}
	client.APIOptions = append(client.APIOptions, func(stack *middleware.Stack) error {
		return cmp.Or(
			stack.Finalize.Insert(editHeaders("SheafSigned", o.signedHeaders), "Signing", middleware.Before),
			stack.Finalize.Insert(editHeaders("SheafUnsigned", func(_ string, h http.Header) {
				h.Set("Accept-Encoding", "identity")
			}), "Signing", middleware.After))
	})
}

func (o Options) signedHeaders(operation string, h http.Header) {
	h.Del("Accept-Encoding") // Google's servers rewrite it, and so refuse a signature that covers it.
	if o.RequesterPays {
		h.Set("X-Amz-Request-Payer", "requester")
	}
	if o.Encryption != "" && slices.Contains([]string{"PutObject", "CopyObject", "CreateMultipartUpload"}, operation) {
		if h.Set("X-Amz-Server-Side-Encryption", o.Encryption); o.KMSKey != "" {
			h.Set("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id", o.KMSKey)
		}
	}
}

func editHeaders(id string, edit func(operation string, h http.Header)) middleware.FinalizeMiddleware {
	return middleware.FinalizeMiddlewareFunc(id, func(
		ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler,
	) (middleware.FinalizeOutput, middleware.Metadata, error) {
		edit(middleware.GetOperationName(ctx), in.Request.(*smithyhttp.Request).Header)
		return next.HandleFinalize(ctx, in)
	})
}
