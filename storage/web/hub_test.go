package web_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
)

// As on the Hugging Face Hub, one server checks the token and redirects to signed addresses on another.
func TestRedirectsAreRememberedAndCarryNoSecrets(t *testing.T) {
	data := storagetest.Noise(1, 3<<20)
	var signature atomic.Int64
	content := storagetest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if all := fmt.Sprint(r.Header, r.URL); strings.Contains(all, "secret") {
			t.Errorf("the other server sees %s", all)
		}
		if r.URL.Query().Get("signature") != fmt.Sprint(signature.Load()) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		http.ServeContent(w, r, "", time.Unix(1e9, 0), bytes.NewReader(data))
	}))
	hub := storagetest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer secret" || r.RequestURI != "/a%2Bb?token=secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.Redirect(w, r, fmt.Sprint(content.URL, "/blob?signature=", signature.Load()), http.StatusFound)
	}))
	t.Setenv("SHEAF_HTTP_TOKEN", "")
	t.Setenv("HF_TOKEN", "secret")
	if _, err := open(t, hub.URL+"?token=secret", quick(t)).Open(t.Context(), "a+b"); err == nil || !strings.Contains(err.Error(), "HF_TOKEN") {
		t.Errorf("a server that is not the Hub gets its token, or the advice is missing: %v", err)
	}
	t.Setenv("HF_ENDPOINT", hub.URL)
	hub.Requests.Store(0)
	f, err := open(t, hub.URL+"?token=secret", quick(t)).Open(t.Context(), "a+b")
	must(t, err)
	defer f.Close()
	for i := range int64(8) {
		if i == 4 {
			signature.Add(1)
		}
		p, at := make([]byte, 10), (7-i)*300_000
		if must(t, f.ReadAt(t.Context(), p, at)); !bytes.Equal(p, data[at:at+10]) {
			t.Errorf("wrong bytes at %d", at)
		}
	}
	if n := hub.Requests.Load(); n != 2 {
		t.Errorf("the Hub was asked %d times, want once and once after the expiry", n)
	}
}

func TestOpenSeesANewTarget(t *testing.T) {
	dir, content, url := serve(t)
	var current atomic.Value
	hub := storagetest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, fmt.Sprint(url, "/", current.Load()), http.StatusTemporaryRedirect)
	}))
	s := open(t, hub.URL, storage.RemoteOptions{CacheSize: -1})
	for _, version := range []string{"old", "newer"} {
		storagetest.Put(t, dir, version, []byte(version))
		current.Store(version)
		storagetest.Expect(t, s, "f", []byte(version))
	}
	if content.Requests.Load() == 0 {
		t.Error("nothing was redirected")
	}
}
