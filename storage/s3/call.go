package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/sheaf/sheaf/storage/internal/fetch"
)

// call makes a request, again and again if that may help.
func call[Out any](ctx context.Context, s *store, request func() (Out, error)) (out Out, err error) {
	err = s.Retry(ctx, func() (err error) {
		out, err = request()
		return s.explain(err)
	})
	return out, err
}

// change is [call] for a request that changes the dataset, which only a writer
// that still holds its locks may do.
func change[Out any](ctx context.Context, s *store, request func() (Out, error)) (out Out, err error) {
	err = s.Retry(ctx, func() (err error) {
		for l := range s.leases.Range {
			if err := l.(*lease).renewIfOlder(ctx, s.leaseTime/2); err != nil {
				return err
			}
		}
		out, err = request()
		return s.explain(err)
	})
	return out, err
}

var expiredCodes = []string{"ExpiredToken", "ExpiredTokenException", "InvalidToken", "TokenRefreshRequired"}

// explain turns an error of the SDK into one for people, and marks it if it is
// transient. If the credentials have expired, the next request gets new ones.
func (s *store) explain(err error) error {
	if send, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return fetch.NetworkError(send.Err)
	}
	reply, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok {
		return err
	}
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return fetch.Transient(reply.Err) // The reply could not be read.
	}
	code := api.ErrorCode()
	detail := strings.TrimRight(code+": "+api.ErrorMessage(), ".: ")
	region := reply.Response.Header.Get("X-Amz-Bucket-Region")
	switch status := reply.HTTPStatusCode(); {
	case code == "NoSuchBucket":
		return errors.New("the bucket does not exist; check its name and AWS_ENDPOINT_URL, or create it")
	case region != "" && (status == http.StatusMovedPermanently || code == "AuthorizationHeaderMalformed"):
		return fmt.Errorf("the bucket is in another region; set AWS_REGION=%s", region)
	// A reply to HEAD has no code.
	case slices.Contains(expiredCodes, code), status == http.StatusBadRequest && code == "BadRequest":
		if credentials, ok := s.api.Options().Credentials.(interface{ Invalidate() }); ok {
			credentials.Invalidate()
		}
		return fetch.Transient(fetch.StatusError(reply.Response.Response, detail+"; renew the AWS credentials"))
	// The SDK has noted the server's time, and signs by that.
	case code == "RequestTimeTooSkewed", code == "RequestExpired":
		return fetch.Transient(fetch.StatusError(reply.Response.Response, detail+"; set this machine's clock"))
	case status == http.StatusConflict && (code == "ConditionalRequestConflict" || code == "OperationAborted"):
		return fetch.Transient(fetch.StatusError(reply.Response.Response, detail))
	case status == http.StatusForbidden:
		detail += "; check the AWS credentials and what they allow"
	case status < 300, code == "BadDigest",
		status < 500 && retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool():
		// A copy or a completion can fail after the status has been sent.
		return fetch.Transient(errors.New("the server answers " + detail))
	}
	return fetch.StatusError(reply.Response.Response, detail)
}
