package fetch

import (
	"net/http"
	"testing"
	"time"
)

func TestAskedWait(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		want   time.Duration
	}{
		{http.Header{"Retry-After": {"7"}}, 7 * time.Second},
		{http.Header{"Retry-After": {"Sun, 01 Mar 2020 10:05:00 GMT"}, "Date": {"Sun, 01 Mar 2020 10:00:00 GMT"}}, 5 * time.Minute},
		{http.Header{"Retry-After": {"Sun, 01 Mar 2020 10:05:00 GMT"}}, 0},
		{http.Header{"Ratelimit": {`"api";r=40;t=290, "resolvers";r=0;t=123`}}, 123 * time.Second},
		{http.Header{"Ratelimit": {"limit=100, remaining=0, reset=9"}}, 9 * time.Second},
		{http.Header{"Ratelimit-Reset": {"99999"}}, maxAsked},
		{http.Header{"Retry-After": {"soon"}}, 0},
	} {
		if got := askedWait(c.header); got != c.want {
			t.Errorf("%v: got %v, want %v", c.header, got, c.want)
		}
	}
}
