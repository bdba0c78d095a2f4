package storagetest

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// Mishap is what goes wrong with one request. In the zero value nothing does.
type Mishap struct {
	Status      int   // Answer with this status and do nothing else.
	IgnoreRange bool  // Send the whole file.
	CutAfter    int64 // If positive, drop the connection after this many bytes of the body.
	Flip        bool  // Change the first byte of each piece of the body.
	LoseReply   bool  // Do what was asked, then drop the connection.
}

// Server is an HTTP server on 127.0.0.1 that counts its traffic and can misbehave.
type Server struct {
	URL      string
	Requests atomic.Int64
	Sent     atomic.Int64 // bytes of bodies

	handler http.Handler
	choose  atomic.Pointer[func(*http.Request) Mishap]
}

// NewServer serves handler until the test ends.
func NewServer(t testing.TB, handler http.Handler) *Server {
	s := &Server{handler: handler}
	s.Misbehave(nil)
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Misbehave lets choose, which is called concurrently, decide the fate of each
// request from now on. With nil the server behaves again.
func (s *Server) Misbehave(choose func(*http.Request) Mishap) {
	if choose == nil {
		choose = func(*http.Request) Mishap { return Mishap{} }
	}
	s.choose.Store(&choose)
}

// InTurn returns a choice for [Server.Misbehave] that cycles through mishaps.
func InTurn(mishaps ...Mishap) func(*http.Request) Mishap {
	var n atomic.Int64
	return func(*http.Request) Mishap { return mishaps[int(n.Add(1)-1)%len(mishaps)] }
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.Requests.Add(1)
	m := (*s.choose.Load())(r)
	if m.IgnoreRange {
		r.Header.Del("Range")
	}
	switch {
	case m.Status != 0:
		w.WriteHeader(m.Status)
	case m.LoseReply:
		s.handler.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	default:
		s.handler.ServeHTTP(&reply{ResponseWriter: w, server: s, mishap: m}, r)
	}
}

type reply struct {
	http.ResponseWriter
	server *Server
	mishap Mishap
	sent   int64
}

func (r *reply) Write(p []byte) (int, error) {
	m := r.mishap
	cut := m.CutAfter > 0 && r.sent+int64(len(p)) > m.CutAfter
	if cut {
		p = p[:m.CutAfter-r.sent]
	}
	if m.Flip && len(p) > 0 {
		p = append([]byte{^p[0]}, p[1:]...)
	}
	r.sent += int64(len(p))
	r.server.Sent.Add(int64(len(p)))
	n, err := r.ResponseWriter.Write(p)
	if cut {
		_ = http.NewResponseController(r.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}
