package s3

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/jsonl"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
)

// guarded returns the store of a fake behind a check, with credentials from a file that setKey rewrites.
func guarded(t *testing.T, opts Options, allows func(http.ResponseWriter, *http.Request) bool) (_ storage.Store, setKey func(string)) {
	bucket, file := newFake(), filepath.Join(t.TempDir(), "credentials")
	server := storagetest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if allows(w, r) {
			bucket.ServeHTTP(w, r)
		}
	}))
	useEndpoint(t, server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	setKey = func(key string) {
		if err := os.WriteFile(file, []byte("[default]\naws_secret_access_key=x\naws_access_key_id="+key), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if opts.RetryDelay = time.Microsecond; !opts.Anonymous {
		setKey("first")
	}
	return ct.Must(Open(t.Context(), "s3://"+testBucket, opts)), setKey
}

func TestExpiredCredentialsAreReadAgain(t *testing.T) {
	var valid atomic.Value
	valid.Store("first")
	s, setKey := guarded(t, Options{}, func(w http.ResponseWriter, r *http.Request) bool {
		ok := strings.Contains(r.Header.Get("Authorization"), fmt.Sprint("Credential=", valid.Load(), "/"))
		if !ok {
			refuse(w, 400, "ExpiredToken")
		}
		return ok
	})
	for i, step := range []func(){
		func() { storagetest.Put(t, s, "a", []byte("data")) },
		func() { must(t, s.Move(t.Context(), storage.Move{From: "a", To: "b"})) }, // It starts with HEAD.
		func() { storagetest.Expect(t, s, "b", []byte("data")) },
	} {
		valid.Store(fmt.Sprint("key", i))
		setKey(fmt.Sprint("key", i))
		step()
	}
	valid.Store("none")
	if _, err := s.Open(t.Context(), "b"); err == nil || !strings.Contains(err.Error(), "renew") {
		t.Errorf("got %v", err)
	}
}

func TestRequestsFollowTheServersClock(t *testing.T) {
	s, _ := guarded(t, Options{}, func(w http.ResponseWriter, r *http.Request) bool {
		now := time.Now().Add(3 * time.Hour).UTC()
		w.Header().Set("Date", now.Format(http.TimeFormat))
		ok := ct.Must(time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))).Sub(now).Abs() < 15*time.Minute
		if !ok {
			refuse(w, 403, "RequestTimeTooSkewed")
		}
		return ok
	})
	storagetest.Put(t, s, "a", []byte("data"))
	storagetest.Expect(t, s, "a", []byte("data"))
}

func TestARenewalOutlastsAConflict(t *testing.T) {
	var conflicts atomic.Int64
	s, _ := guarded(t, Options{}, func(w http.ResponseWriter, r *http.Request) bool {
		ok := r.Header.Get("If-Match") == "" || conflicts.Add(1) > 3
		if !ok {
			refuse(w, 409, "ConditionalRequestConflict")
		}
		return ok
	})
	unlock := ct.Must(s.Lock(t.Context(), "lock"))
	for l := range s.(*store).leases.Range {
		if err := l.(*lease).renewIfOlder(t.Context(), 0); err != nil {
			t.Error(err)
		}
	}
	if err := unlock(); err != nil || conflicts.Load() < 4 {
		t.Errorf("got %v after %d conditional writes", err, conflicts.Load())
	}
}

func TestSettingsReachTheServer(t *testing.T) {
	for _, opts := range []Options{{RequesterPays: true, KMSKey: "key"}, {Anonymous: true}} {
		s, _ := guarded(t, opts, func(_ http.ResponseWriter, r *http.Request) bool {
			h, encrypts := r.Header, opts.KMSKey != "" && r.Method == http.MethodPut
			if (h.Get("Authorization") == "") != opts.Anonymous || (h.Get("X-Amz-Request-Payer") != "") != opts.RequesterPays ||
				(h.Get("X-Amz-Server-Side-Encryption")+h.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id") == "aws:kmskey") != encrypts ||
				strings.Contains(h.Get("Authorization"), "accept-encoding") || h.Get("Accept-Encoding") != "identity" {
				t.Errorf("%+v: %s has %v", opts, r.Method, h)
			}
			return true
		})
		storagetest.Put(t, s, "a", []byte("data"))
		must(t, s.Move(t.Context(), storage.Move{From: "a", To: "b"}))
		storagetest.Expect(t, s, "b", []byte("data"))
	}
}

// hostRecorder answers without a network.
type hostRecorder struct{ address string }

func (h *hostRecorder) Do(r *http.Request) (*http.Response, error) {
	h.address = r.URL.Host + r.URL.Path
	return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody, Header: http.Header{}}, nil
}

func TestVirtualHost(t *testing.T) {
	t.Setenv("SHEAF_S3_VIRTUAL_HOST", "true")
	h := new(hostRecorder)
	client := s3.New(s3.Options{BaseEndpoint: new("http://store.invalid"), Region: "auto", UsePathStyle: true, HTTPClient: h})
	if _, err := ct.Must(Open(t.Context(), "s3://bucket/set", Options{Client: client})).Open(t.Context(), "f"); h.address != "bucket.store.invalid/set/f" {
		t.Errorf("it asks %s, and gives %v", h.address, err)
	}
}

func TestAFolderInABucketIsAnInput(t *testing.T) {
	s, _ := guarded(t, Options{}, func(http.ResponseWriter, *http.Request) bool { return true })
	for name, text := range map[string]string{"in/a.jsonl": `{"n": 1}`, "in/deep/b.jsonl": `{"n": 2}`, "in/notes.txt": "none"} {
		storagetest.Put(t, s, name, []byte(text))
	}
	if got := fmt.Sprint(ct.Values(t, ct.Run(t, jsonl.New([]string{"s3://bucket/in"}, jsonl.Options{}), convert.Options{}).Dataset, "n")); got != "[1 2]" {
		t.Errorf("got %s", got)
	}
}
