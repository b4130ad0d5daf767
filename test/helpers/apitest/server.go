// Package apitest runs controllers, wired as in production, against an API
// server in memory. It works under testing/synctest, as long as every informer
// has a resync period: one with none stops the clock.
package apitest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/test/helpers/memapi"
)

// Ref names an object. Resource is the plural alone, such as "revisions".
type Ref memapi.Key

func refOf(key memapi.Key) Ref {
	key.Resource, _, _ = strings.Cut(key.Resource, ".")
	return Ref(key)
}

// Write is a replica's attempt to change an object.
type Write struct {
	Replica string
	Ref
}

// Server is one test's API server.
type Server struct {
	// QPS limits each client of the replicas that start from now on. 0 is no limit.
	QPS float32

	t   *testing.T
	api *memapi.Server

	mu      sync.Mutex
	writes  []Write
	refused map[string]bool
}

// New returns an empty Server.
func New(t *testing.T) *Server { return &Server{t: t, api: memapi.New(), refused: map[string]bool{}} }

// Put creates or replaces the object of a manifest, which is formatted as by fmt.Sprintf. Its name is its UID.
func (s *Server) Put(format string, args ...any) {
	s.t.Helper()
	o := &memapi.Object{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), o); err != nil {
		s.t.Fatal(err)
	}
	if s.api.Get(memapi.KeyOf(o)) == nil {
		o.SetGeneration(1)
	}
	o.SetUID(cmp.Or(o.GetUID(), types.UID(o.GetName())))
	s.api.Put(o)
}

// Delete removes an object that exists.
func (s *Server) Delete(ref Ref) { s.api.Delete(s.find(ref)) }

// Has reports whether an object exists.
func (s *Server) Has(ref Ref) bool {
	return slices.ContainsFunc(s.api.Keys(), func(key memapi.Key) bool { return refOf(key) == ref })
}

// Get returns an object that exists.
func Get[T any](s *Server, ref Ref) *T {
	s.t.Helper()
	object := new(T)
	text, _ := s.api.Get(s.find(ref)).MarshalJSON() // It came from JSON.
	if err := json.Unmarshal(text, object); err != nil {
		s.t.Fatal(err)
	}
	return object
}

func (s *Server) find(ref Ref) memapi.Key {
	s.t.Helper()
	for _, key := range s.api.Keys() {
		if refOf(key) == ref {
			return key
		}
	}
	s.t.Fatalf("%v does not exist", ref)
	return memapi.Key{}
}

// Refuse sets whether writes to a resource are forbidden.
func (s *Server) Refuse(resource string, refused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refused[resource] = refused
}

// Writes returns the attempts since it was last called.
func (s *Server) Writes() []Write {
	s.mu.Lock()
	defer s.mu.Unlock()
	writes := s.writes
	s.writes = nil
	return writes
}

// transport is one replica's way to a Server.
type transport struct {
	*Server
	replica string
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	call, err := memapi.Parse(req)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if ref := refOf(call.Key); call.Writes() {
		t.writes = append(t.writes, Write{t.replica, ref})
		if t.refused[ref.Resource] {
			return memapi.Refusal(http.StatusForbidden, ref.Resource+" is forbidden: the test refuses it"), nil
		}
	}
	return t.api.Serve(call), nil
}
