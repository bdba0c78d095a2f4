package s3

import (
	"bytes"
	"crypto/md5"
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// fake is as much of one S3 bucket as the store uses. The interop tests run the
// same checks against a real server.
type fake struct {
	mu      sync.Mutex
	objects map[string]object
	uploads map[string]*fakeUpload
	nextID  int
}

type object struct {
	data     []byte
	mark     string
	modified time.Time
}

type fakeUpload struct {
	key, mark string
	parts     map[int][]byte
}

const (
	testBucket = "bucket"
	markHeader = "X-Amz-Meta-" + markKey
)

func newFake() *fake { return &fake{objects: map[string]object{}, uploads: map[string]*fakeUpload{}} }

func etag(data []byte) string { return fmt.Sprintf(`"%x"`, md5.Sum(data)) }

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if sum := r.Header.Get("Content-MD5"); err != nil || sum != "" && sum != *contentMD5(body) {
		refuse(w, 400, "BadDigest")
		return
	}
	reply := httptest.NewRecorder() // A slow client must not hold the lock.
	f.serve(reply, r, body)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

func (f *fake) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	query := r.URL.Query()
	current, exists := f.objects[key]

	if source := r.Header.Get("X-Amz-Copy-Source"); source != "" {
		source, _ = url.QueryUnescape(source)
		body = f.objects[strings.TrimPrefix(source, testBucket+"/")].data
		var first, last int
		if _, err := fmt.Sscanf(r.Header.Get("X-Amz-Copy-Source-Range"), "bytes=%d-%d", &first, &last); err == nil {
			body = body[first : last+1]
		}
		defer fmt.Fprintf(w, "<Result><ETag>%s</ETag></Result>", etag(body))
	}
	switch match := r.Header.Get("If-Match"); {
	case bucket != testBucket:
		refuse(w, 404, "NoSuchBucket")
	case query.Has("list-type"):
		f.list(w, query)
	case query.Has("uploads") || query.Has("uploadId"):
		f.multipart(w, r, key, body)
	case r.Method == "DELETE":
		delete(f.objects, key)
	case !exists && (r.Method != "PUT" || match != ""):
		refuse(w, 404, "NoSuchKey")
	case r.Method != "PUT" && len(current.data) == 0 && r.Header.Get("Range") != "":
		refuse(w, 416, "InvalidRange")
	case r.Method != "PUT":
		w.Header().Set("ETag", etag(current.data))
		w.Header().Set(markHeader, current.mark)
		http.ServeContent(w, r, "", current.modified, bytes.NewReader(current.data))
	case exists && r.Header.Get("If-None-Match") == "*", match != "" && match != etag(current.data):
		refuse(w, 412, "PreconditionFailed")
	default:
		f.objects[key] = object{data: body, modified: time.Now()}
		w.Header().Set("ETag", etag(body))
	}
}

// list gives two keys a page.
func (f *fake) list(w io.Writer, query url.Values) {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(f.objects)), func(key string) bool {
		return !strings.HasPrefix(key, query.Get("prefix")) || key <= query.Get("continuation-token")
	})
	fmt.Fprint(w, "<Result>")
	if len(keys) > 2 {
		keys = keys[:2]
		fmt.Fprintf(w, "<IsTruncated>true</IsTruncated><NextContinuationToken>%s</NextContinuationToken>", html.EscapeString(keys[1]))
	}
	for _, key := range keys {
		fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>%d</Size></Contents>", html.EscapeString(key), len(f.objects[key].data))
	}
	fmt.Fprint(w, "</Result>")
}

func (f *fake) multipart(w http.ResponseWriter, r *http.Request, key string, body []byte) {
	query := r.URL.Query()
	id := query.Get("uploadId")
	switch u := f.uploads[id]; {
	case r.Method == "GET":
		fmt.Fprint(w, "<Result>")
		for id, u := range f.uploads {
			if strings.HasPrefix(u.key, query.Get("prefix")) {
				fmt.Fprintf(w, "<Upload><Key>%s</Key><UploadId>%s</UploadId></Upload>", html.EscapeString(u.key), id)
			}
		}
		fmt.Fprint(w, "</Result>")
	case id == "":
		f.nextID++
		f.uploads[strconv.Itoa(f.nextID)] = &fakeUpload{key, r.Header.Get(markHeader), map[int][]byte{}}
		fmt.Fprintf(w, "<Result><UploadId>%d</UploadId></Result>", f.nextID)
	case u == nil:
		refuse(w, 404, "NoSuchUpload")
	case r.Method == "DELETE":
		delete(f.uploads, id)
	case r.Method == "PUT":
		number, _ := strconv.Atoi(query.Get("partNumber"))
		u.parts[number] = body
		w.Header().Set("ETag", etag(body))
	default:
		var request struct{ Part []struct{ ETag string } }
		_ = xml.Unmarshal(body, &request)
		whole := object{mark: u.mark, modified: time.Now()}
		for i, part := range request.Part {
			if part.ETag != etag(u.parts[i+1]) {
				refuse(w, 400, "InvalidPart")
				return
			}
			whole.data = append(whole.data, u.parts[i+1]...)
		}
		f.objects[key] = whole
		delete(f.uploads, id)
		fmt.Fprint(w, "<Result></Result>")
	}
}
