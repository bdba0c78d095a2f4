package web_test

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/storage/web"
)

type mishap = storagetest.Mishap

// serve serves a new folder, under a name that needs escaping.
func serve(t *testing.T) (dir storage.Dir, server *storagetest.Server, url string) {
	dir = storage.Dir(t.TempDir())
	files := http.StripPrefix("/my data", http.FileServer(http.Dir(dir)))
	server = storagetest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawPath = "" // StripPrefix would look for the unescaped prefix in it.
		files.ServeHTTP(w, r)
	}))
	return dir, server, server.URL + "/my%20data"
}

func quick(t *testing.T) storage.RemoteOptions {
	return storage.RemoteOptions{CacheDir: t.TempDir(), CacheSize: 1 << 30, RetryDelay: 10 * time.Microsecond}
}

func open(t *testing.T, url string, opts storage.RemoteOptions) storage.Store {
	t.Helper()
	s, err := web.Open(t.Context(), url, web.Options{RemoteOptions: opts})
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestConforms(t *testing.T) {
	for name, c := range map[string]struct {
		choose    func(*http.Request) mishap
		cacheSize int64
	}{
		"plain":           {nil, 1 << 30},
		"no cache":        {nil, -1},
		"tiny cache":      {nil, 200 << 10},
		"busy":            {storagetest.InTurn(mishap{Status: 503}, mishap{}, mishap{Status: 429}, mishap{}, mishap{}), 1 << 30},
		"all replies cut": {storagetest.InTurn(mishap{CutAfter: 9999}), 1 << 30},
		"no ranges":       {storagetest.InTurn(mishap{IgnoreRange: true}), 1 << 30},
		"no ranges, cut":  {storagetest.InTurn(mishap{IgnoreRange: true, CutAfter: 9999}, mishap{IgnoreRange: true}), -1},
		"some ranges":     {storagetest.InTurn(mishap{}, mishap{IgnoreRange: true}, mishap{}), 1 << 30},
	} {
		t.Run(name, func(t *testing.T) {
			storagetest.TestReading(t, func(t *testing.T) (a, b storage.Store) {
				dir, server, url := serve(t)
				server.Misbehave(c.choose)
				opts := quick(t)
				opts.CacheSize = c.cacheSize
				return dir, open(t, url, opts)
			})
		})
	}
}

func TestIsReadOnly(t *testing.T) {
	_, _, url := serve(t)
	ctx, s := t.Context(), open(t, url, quick(t))
	_, errList := s.List(ctx, ".")
	_, errCreate := s.Create(ctx, "f")
	_, errLock := s.Lock(ctx, "f")
	for _, err := range []error{errList, errCreate, errLock, s.Move(ctx), s.Remove(ctx, "f")} {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v, want ErrUnsupported", err)
		}
	}
}

func TestSecretsAreSentButNotShown(t *testing.T) {
	dir, server, url := serve(t)
	storagetest.Put(t, dir, "f", []byte("data"))
	server.Misbehave(func(r *http.Request) mishap {
		if _, password, _ := r.BasicAuth(); password != "secret" || r.URL.RawQuery != "key=secret" {
			return mishap{Status: 403}
		}
		return mishap{}
	})
	if _, err := open(t, url, quick(t)).Open(t.Context(), "f"); !errors.Is(err, fs.ErrPermission) || server.Requests.Load() != 1 {
		t.Errorf("got %v after %d requests, want ErrPermission after one", err, server.Requests.Load())
	}
	s := open(t, strings.Replace(url, "//", "//me:secret@", 1)+"/?key=secret", quick(t))
	storagetest.Expect(t, s, "f", []byte("data"))
	for _, m := range []mishap{{Status: 404}, {LoseReply: true}} {
		server.Misbehave(storagetest.InTurn(m))
		if _, err := s.Open(t.Context(), "f"); err == nil || strings.Contains(err.Error(), "secret") || !strings.HasPrefix(err.Error(), url+"/f: ") {
			t.Errorf("%+v: got %v", m, err)
		}
	}
}

func TestHTTPS(t *testing.T) {
	dir := storage.Dir(t.TempDir())
	storagetest.Put(t, dir, "f", []byte("data"))
	server := httptest.NewTLSServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	s, err := web.Open(t.Context(), server.URL, web.Options{RemoteOptions: quick(t), Client: server.Client()})
	must(t, err)
	storagetest.Expect(t, s, "f", []byte("data"))

	_, err = open(t, server.URL, quick(t)).Open(t.Context(), "f")
	if err == nil || !strings.Contains(err.Error(), "certificate") || strings.Contains(err.Error(), "attempts") {
		t.Errorf("got %v, want the certificate refused at once", err)
	}
}

func TestBadSettings(t *testing.T) {
	for _, location := range []string{"http://", "http:///data", "http://127.0.0.1:port", "ftp://127.0.0.1"} {
		if _, err := web.Open(t.Context(), location, web.Options{}); err == nil {
			t.Errorf("%s is accepted", location)
		}
	}
	t.Setenv("SHEAF_CACHE_SIZE", "plenty")
	if _, err := storage.Open(t.Context(), "HTTP://127.0.0.1"); err == nil || !strings.Contains(err.Error(), "SHEAF_CACHE_SIZE") {
		t.Errorf("got %v, want the variable named", err)
	}
}
