package web

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/sheaf/sheaf/storage/internal/fetch"
)

const maxRedirects = 10

// target is where a file was last redirected to.
type target struct {
	url     *url.URL
	expires time.Time
}

// targetTime is how long a target is kept, unless its server refuses it sooner.
const targetTime = time.Hour

// Get goes straight to the place that a file was redirected to before, since the
// Hugging Face Hub redirects every range and counts each redirect against a limit.
func (s *store) Get(ctx context.Context, r fetch.Request) (*http.Response, error) {
	if known, ok := s.targets.Load(r.Name); ok && !r.Opens && !r.Fresh && time.Now().Before(known.(target).expires) {
		reply, err := s.follow(ctx, known.(target).url, r)
		if status := fetch.Status(err); err == nil || status >= 500 || status == http.StatusTooManyRequests {
			return reply, err
		}
		s.targets.CompareAndDelete(r.Name, known) // Most likely its signature has expired.
	}
	return s.follow(ctx, s.locate(r.Name), r)
}

// follow requests a URL and those that it is redirected to. Go's client would pass on the
// query in Referer, and the token to other ports and to subdomains.
func (s *store) follow(ctx context.Context, u *url.URL, r fetch.Request) (*http.Response, error) {
	for redirects := range maxRedirects {
		reply, err := s.request(ctx, u, r)
		if err != nil {
			return nil, err
		}
		if reply.StatusCode == http.StatusOK || reply.StatusCode == http.StatusPartialContent {
			if redirects > 0 {
				s.targets.Store(r.Name, target{u, time.Now().Add(targetTime)})
			} else if r.Opens {
				s.targets.Delete(r.Name)
			}
			return reply, nil
		}
		_ = reply.Body.Close()
		next, err := reply.Location()
		switch status := reply.StatusCode; {
		case status == http.StatusUnauthorized && s.token == "":
			return nil, fetch.StatusError(reply,
				"if it needs a bearer token, set SHEAF_HTTP_TOKEN, or HF_TOKEN for the Hugging Face Hub")
		case err != nil || status/100 != 3:
			return nil, fetch.StatusError(reply, "")
		}
		u = next
	}
	return nil, errors.New("the server redirects in a circle")
}

func (s *store) request(ctx context.Context, u *url.URL, r fetch.Request) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, errors.Unwrap(err) // The whole error repeats the query.
	}
	request.Header.Set("Range", r.Range())
	request.Header.Set("Accept-Encoding", "identity")
	if r.Fresh {
		request.Header.Set("Cache-Control", "no-cache")
	}
	if s.token != "" && u.User == nil && u.Scheme == s.base.Scheme && u.Host == s.base.Host {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	reply, err := s.http.Do(request)
	if err != nil {
		return nil, fetch.NetworkError(errors.Unwrap(err))
	}
	return reply, nil
}
