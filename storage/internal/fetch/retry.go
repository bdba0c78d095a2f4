package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	// maxDelay bounds a single wait, and maxAsked one that the server asks for.
	maxDelay, maxAsked = time.Minute, time.Hour
	// longWait is the shortest wait that is logged.
	longWait = 5 * time.Second
	// firstAttempts is for a server that never accepted a connection: most
	// likely its address is mistyped.
	firstAttempts = 4
)

// errPastEnd is the answer to a range that starts at or after the end of a file.
var errPastEnd = errors.New("the range is past the end of the file")

type transientError struct {
	error
	after time.Duration // what the server asked for
}

func (e transientError) Unwrap() error { return e.error }

// Transient marks an error as worth another try.
func Transient(err error) error { return transientError{error: err} }

// NetworkError marks the failure of a request that got no reply as transient,
// unless no later try could go better.
func NetworkError(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return Transient(err)
}

// statusError is a server's refusal.
type statusError struct {
	status int
	text   string
}

func (e statusError) Error() string { return e.text }

func (e statusError) Is(target error) bool {
	switch e.status {
	case http.StatusNotFound, http.StatusGone:
		return target == fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return target == fs.ErrPermission
	case http.StatusRequestedRangeNotSatisfiable:
		return target == errPastEnd
	}
	return false
}

// StatusError returns the error for a reply that is no success. The detail, if
// any, is added to its text.
func StatusError(r *http.Response, detail string) error {
	err := statusError{r.StatusCode,
		fmt.Sprintf("the server answers %d %s", r.StatusCode, http.StatusText(r.StatusCode))}
	if detail != "" {
		err.text += ": " + detail
	}
	if code := r.StatusCode; code == http.StatusRequestTimeout || code == http.StatusTooManyRequests ||
		code >= 500 && code != http.StatusNotImplemented {
		return transientError{err, askedWait(r.Header)}
	}
	return err
}

// rateLimitReset finds the seconds until a used-up quota returns, in either draft of the RateLimit header.
var rateLimitReset = regexp.MustCompile(`\b(?:r|remaining)=0\s*[;,]\s*(?:t|reset)=(\d+)`)

// askedWait returns how long a server wants to be left alone.
func askedWait(h http.Header) (wait time.Duration) {
	numbers := []string{h.Get("Retry-After"), h.Get("RateLimit-Reset")}
	for _, match := range rateLimitReset.FindAllStringSubmatch(strings.Join(h.Values("RateLimit"), ","), -1) {
		numbers = append(numbers, match[1])
	}
	for _, number := range numbers {
		if seconds, err := strconv.ParseUint(number, 10, 24); err == nil {
			wait = max(wait, time.Duration(seconds)*time.Second)
		}
	}
	if until, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		now, err := http.ParseTime(h.Get("Date")) // The server's clock may differ from ours.
		if err != nil {
			now = time.Now()
		}
		wait = max(wait, until.Sub(now))
	}
	return min(wait, maxAsked)
}

// Status returns the HTTP status behind an error, or 0.
func Status(err error) int {
	e, _ := errors.AsType[statusError](err)
	return e.status
}

// Retry calls try until it succeeds or fails for good, and waits twice as long
// after each transient failure.
func (c *Client) Retry(ctx context.Context, try func() error) error {
	for attempt := 1; ; attempt++ {
		err := try()
		op, _ := errors.AsType[*net.OpError](err)
		if op == nil || op.Op != "dial" {
			c.reached.Store(true)
		}
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		transient, ok := errors.AsType[transientError](err)
		if !ok {
			return err
		}
		if attempt >= c.Attempts || attempt >= firstAttempts && !c.reached.Load() {
			final := fmt.Errorf("%w (gave up after %d attempts; check the address and the server)",
				transient.error, attempt)
			c.gaveUp.Store(&final)
			return final
		}
		delay := min(c.delay, maxDelay) << min(attempt-1, 20)
		delay = delay/2 + rand.N(delay/2+1) // Spread out the clients that failed together.
		if now, told := time.Now(), c.toldUntil.Load(); transient.after >= longWait && now.Unix() >= told &&
			c.toldUntil.CompareAndSwap(told, now.Add(transient.after).Unix()) {
			log.Printf("%s: %v; waiting %v, as it asks", c.origin.URL(""), transient.error,
				transient.after.Round(time.Second))
		}
		select {
		case <-time.After(max(min(delay, maxDelay), transient.after)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
