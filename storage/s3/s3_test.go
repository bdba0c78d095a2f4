package s3

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
)

type mishap = storagetest.Mishap

// useEndpoint points the SDK, here and in child processes, at a server of the
// test's and at nothing else.
func useEndpoint(t *testing.T, url string) {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	temp := t.TempDir()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test-key", "AWS_SECRET_ACCESS_KEY": "test-secret",
		"AWS_CONFIG_FILE": filepath.Join(temp, "none"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(temp, "none"),
		"SHEAF_CACHE_DIR": temp, "SHEAF_CACHE_SIZE": "", "TMPDIR": temp,
	} {
		t.Setenv(name, value)
	}
}

func useFake(t *testing.T) (*fake, *storagetest.Server) {
	f := newFake()
	server := storagetest.NewServer(t, f)
	useEndpoint(t, server.URL)
	return f, server
}

func open(t *testing.T, location string) *store {
	t.Helper()
	s, err := Open(t.Context(), location, Options{RemoteOptions: storage.RemoteOptions{RetryDelay: 10 * time.Microsecond}})
	must(t, err)
	return s.(*store)
}

// openSmall opens a store whose parts are small.
func openSmall(t *testing.T) *store {
	s := open(t, "s3://"+testBucket+"/my data/")
	s.partSize, s.copySize = 90_000, 150_000
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// everyOther lets each kind of request fail and succeed by turns.
func everyOther(m mishap) func(*http.Request) mishap {
	var failed sync.Map
	return func(r *http.Request) mishap {
		kind := r.Method + r.URL.String() + r.Header.Get("Content-MD5")
		if _, again := failed.LoadAndDelete(kind); again {
			return mishap{}
		}
		failed.Store(kind, nil)
		return m
	}
}

func TestConforms(t *testing.T) {
	for name, m := range map[string]mishap{"plain": {}, "busy": {Status: 503}, "lost replies": {LoseReply: true}, "cut replies": {CutAfter: 20}} {
		t.Run(name, func(t *testing.T) {
			storagetest.TestStore(t, func(t *testing.T) (a, b storage.Store) {
				f, server := useFake(t)
				f.objects["my data/"], f.objects["my data-2/f"] = object{}, object{}
				server.Misbehave(everyOther(m))
				first, second := openSmall(t), openSmall(t)
				first.Attempts, second.Attempts = 20, 20 // Requests that race can take each other's turn.
				return first, second
			})
		})
	}
}

func TestUploadHoldsFewParts(t *testing.T) {
	_, server := useFake(t)
	s, data := openSmall(t), storagetest.Noise(1, 1<<20)
	var written atomic.Int64
	waiting, proceed := make(chan struct{}, 100), make(chan struct{})
	server.Misbehave(func(r *http.Request) mishap {
		if r.Method == "PUT" {
			waiting <- struct{}{}
			<-proceed
		}
		return mishap{}
	})
	u, err := s.Create(t.Context(), "f")
	must(t, err)
	done := make(chan error)
	go func() {
		for off := 0; off < len(data); off += 1024 {
			n, _ := u.Write(data[off:][:1024])
			written.Add(int64(n))
		}
		done <- u.Commit()
	}()
	for range parallelParts {
		<-waiting
	}
	time.Sleep(50 * time.Millisecond)
	if n := written.Load(); n > (parallelParts+1)*s.partSize {
		t.Errorf("took %d bytes while the server took none", n)
	}
	close(proceed)
	must(t, <-done)
	storagetest.Expect(t, s, "f", data)
}

func TestFailedUploadLeavesNothing(t *testing.T) {
	for _, failing := range []string{"partNumber=1&", "partNumber=4&", "POST uploadId"} {
		f, server := useFake(t)
		server.Misbehave(func(r *http.Request) mishap {
			if strings.Contains(r.Method+" "+r.URL.RawQuery, failing) {
				return mishap{Status: 500}
			}
			return mishap{}
		})
		err := storage.WriteFile(t.Context(), openSmall(t), "f", make([]byte, 300_000))
		expectError(t, err, "writing s3://bucket/my data/f: the server answers 500")
		f.mu.Lock()
		if len(f.objects)+len(f.uploads) > 0 {
			t.Errorf("%s: %d objects and %d uploads are left", failing, len(f.objects), len(f.uploads))
		}
		f.mu.Unlock()
	}
}

func TestRerunFreesAbandonedParts(t *testing.T) {
	f, _ := useFake(t)
	f.uploads["dead"], f.uploads["another"] = &fakeUpload{key: "my data/f"}, &fakeUpload{key: "my data/f2"}
	s := openSmall(t)
	unlock, err := s.Lock(t.Context(), "lock")
	must(t, err)
	storagetest.Put(t, s, "f", make([]byte, 100_000))
	must(t, unlock())
	if len(f.uploads) != 1 || f.uploads["another"] == nil {
		t.Errorf("the uploads left are %v", f.uploads)
	}
}

func TestFailedCopyKeepsTheOriginal(t *testing.T) {
	for _, answer := range []string{"<Error><Code>InternalError</Code></Error>", "", "  "} {
		f := newFake()
		useEndpoint(t, storagetest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Amz-Copy-Source") != "" {
				_, _ = io.WriteString(w, answer) // with the status 200
			} else {
				f.ServeHTTP(w, r)
			}
		})).URL)
		s := openSmall(t)
		for _, data := range [][]byte{{1}, make([]byte, s.copySize+1)} {
			storagetest.Put(t, s, "a", data)
			expectError(t, s.Move(t.Context(), storage.Move{From: "a", To: "b"}), "gave up")
			storagetest.Expect(t, s, "a", data)
		}
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	_, server := useFake(t)
	for _, location := range []string{"s3://", "s3:///a", "s3://bucket/a/../b", "s3://bucket//a", "bucket"} {
		_, err := Open(t.Context(), location, Options{})
		expectError(t, err, "s3://BUCKET/FOLDER")
	}
	try := func(location string) error {
		_, err := open(t, location).Open(t.Context(), "f")
		return err
	}
	err := try("s3://other")
	if expectError(t, err, "s3://other/f: the bucket does not exist"); errors.Is(err, fs.ErrNotExist) {
		t.Error("a missing bucket passes for an empty one")
	}

	server.Misbehave(storagetest.InTurn(mishap{Status: 403}))
	expectError(t, try("s3://bucket"), "check the AWS credentials")
	server.Misbehave(storagetest.InTurn(mishap{Status: 503}))
	t.Setenv("AWS_MAX_ATTEMPTS", "3")
	if expectError(t, try("s3://bucket"), "gave up after 3 attempts"); server.Requests.Load() != 1+1+3 {
		t.Errorf("made %d requests", server.Requests.Load())
	}

	moved := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
		refuse(w, 301, "PermanentRedirect")
	}))
	useEndpoint(t, moved.URL)
	expectError(t, try("s3://bucket"), "set AWS_REGION=eu-north-1")
	moved.Close()
	expectError(t, try("s3://bucket"), "gave up after 4 attempts")
}
