package livetest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// StandIn is a loopback server that notes each request, and that a test can break and mend.
type StandIn struct {
	URL string

	mu       sync.Mutex
	fault    http.Handler
	requests []string
}

// NewStandIn serves a handler until the test ends.
func NewStandIn(t testing.TB, handler http.Handler) *StandIn {
	s := &StandIn{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r.Method+" "+r.URL.Path)
		serve := cmp.Or(s.fault, handler)
		s.mu.Unlock()
		serve.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Break gives every request to another handler or, with nil, to the server's own again.
func (s *StandIn) Break(fault http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
}

// Requests lists those so far, as "GET /path".
func (s *StandIn) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// WriteJSON answers a request.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client may have left
}
