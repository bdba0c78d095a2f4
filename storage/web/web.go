// Package web reads datasets from a web server. Importing it makes
// [storage.Open], and so the reader, take http:// and https:// locations:
//
//	import _ "github.com/sheaf/sheaf/storage/web"
//
// Any server of static files will do. One that ignores Range requests costs a
// download of each shard that is touched.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/storage/internal/fetch"
)

func init() {
	open := func(ctx context.Context, location string) (storage.Store, error) {
		return Open(ctx, location, Options{})
	}
	storage.Register("http", open)
	storage.Register("https", open)
}

// Options configures a store. The zero value works.
type Options struct {
	storage.RemoteOptions
	// Client makes the requests, and can add credentials to them. The default
	// honours $HTTPS_PROXY and the like.
	Client *http.Client
	// Token is sent as a bearer token to the location's own host and port, and to no other. The default
	// is $SHEAF_HTTP_TOKEN, or for huggingface.co and $HF_ENDPOINT it is $HF_TOKEN.
	Token string
}

var defaultClient = &http.Client{Transport: &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	ForceAttemptHTTP2:   true,
	HTTP2:               &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
	MaxIdleConnsPerHost: 2 * fetch.Requests,
	IdleConnTimeout:     time.Minute,
}}

// Open returns the store of the folder at a URL. The URL's query, user and
// password go with every request. All of the store's methods but Open fail with
// [errors.ErrUnsupported].
func Open(_ context.Context, location string, opts Options) (storage.Store, error) {
	base, err := url.Parse(location)
	if err != nil {
		// The whole error repeats any password.
		return nil, fmt.Errorf("the location is not a URL: %w", errors.Unwrap(err))
	}
	s := &store{base: base, http: *cmp.Or(opts.Client, defaultClient), token: opts.Token}
	s.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if site := base.Scheme + "://" + base.Host; site == "https://huggingface.co" ||
		site == strings.TrimSuffix(os.Getenv("HF_ENDPOINT"), "/") {
		s.token = cmp.Or(s.token, os.Getenv("HF_TOKEN"))
	}
	s.token = strings.TrimSpace(cmp.Or(s.token, os.Getenv("SHEAF_HTTP_TOKEN")))
	if base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, fmt.Errorf("%s: write the location as https://HOST/FOLDER", s.URL(""))
	}
	if s.Client, err = fetch.NewClient(s, s.URL("")+"?"+base.RawQuery, opts.RemoteOptions); err != nil {
		return nil, err
	}
	return s, nil
}

type store struct {
	*fetch.Client
	base    *url.URL
	http    http.Client
	token   string
	targets sync.Map // from a name to its target
}

func (s *store) locate(name string) *url.URL {
	u := *s.base
	u.RawPath = strings.TrimSuffix(u.EscapedPath(), "/") + "/" + (&url.URL{Path: name}).EscapedPath()
	u.RawPath = strings.ReplaceAll(u.RawPath, "+", "%2B") // S3 takes a plain one for a space.
	u.Path, _ = url.PathUnescape(u.RawPath)
	return &u
}

func (s *store) URL(name string) string {
	u := s.locate(name)
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}

func (s *store) List(context.Context, string) ([]storage.Entry, error)  { return nil, s.readOnly() }
func (s *store) Create(context.Context, string) (storage.Upload, error) { return nil, s.readOnly() }
func (s *store) Move(context.Context, ...storage.Move) error            { return s.readOnly() }
func (s *store) Remove(context.Context, string) error                   { return s.readOnly() }
func (s *store) Lock(context.Context, string) (func() error, error)     { return nil, s.readOnly() }

func (s *store) readOnly() error {
	return fmt.Errorf("%s: %w: a web server's folder cannot be listed or written; "+
		"use a local folder or s3://, then serve that", s.URL(""), errors.ErrUnsupported)
}
