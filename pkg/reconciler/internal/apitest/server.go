// Package apitest runs controllers, wired as in production, against an API
// server in memory. It opens no socket, so it works under testing/synctest,
// as long as every informer has a resync period: one with none stops the clock.
package apitest

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"
)

// Ref names an object. Resource is the plural, such as "revisions".
type Ref struct{ Resource, Namespace, Name string }

// Write is a replica's attempt to change an object.
type Write struct {
	Replica string
	Ref
}

// Server stores objects as they are given: it has no defaults, validation or selectors.
type Server struct {
	t *testing.T

	mu      sync.Mutex
	objects map[Ref]*unstructured.Unstructured
	// log is every change so far. An object's resourceVersion is its position in it, from 1.
	log   []change
	grown *sync.Cond

	writes  []Write
	refused map[string]bool
}

type change struct {
	Type   watch.EventType            `json:"type"`
	Object *unstructured.Unstructured `json:"object"`
	ref    Ref
}

// New returns an empty Server.
func New(t *testing.T) *Server {
	s := &Server{t: t, objects: map[Ref]*unstructured.Unstructured{}, refused: map[string]bool{}}
	s.grown = sync.NewCond(&s.mu)
	return s
}

// Put creates or replaces the object of a manifest, which is formatted as by fmt.Sprintf.
func (s *Server) Put(format string, args ...any) {
	s.t.Helper()
	o := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), o); err != nil {
		s.t.Fatal(err)
	}
	resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(Ref{resource.Resource, o.GetNamespace(), o.GetName()}, o)
}

// Delete removes an object that exists.
func (s *Server) Delete(ref Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record(watch.Deleted, ref, s.objects[ref].DeepCopy())
	delete(s.objects, ref)
}

// Get returns an object that exists.
func Get[T any](s *Server, ref Ref) *T {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.objects[ref] == nil {
		s.t.Fatalf("%v does not exist", ref)
	}
	object := new(T)
	text, err := json.Marshal(s.objects[ref])
	if err == nil {
		err = json.Unmarshal(text, object)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	return object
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

// store gives an object its name as a UID, and a generation. The caller holds s.mu.
func (s *Server) store(ref Ref, o *unstructured.Unstructured) {
	kind, generation := watch.Added, int64(1)
	if old := s.objects[ref]; old != nil {
		kind, generation = watch.Modified, old.GetGeneration()
		if !reflect.DeepEqual(old.Object["spec"], o.Object["spec"]) {
			generation++
		}
	}
	o.SetUID(types.UID(ref.Name))
	o.SetGeneration(generation)
	s.objects[ref] = o
	s.record(kind, ref, o)
}

func (s *Server) record(kind watch.EventType, ref Ref, o *unstructured.Unstructured) {
	o.SetResourceVersion(strconv.Itoa(len(s.log) + 1))
	s.log = append(s.log, change{kind, o, ref})
	s.grown.Broadcast()
}
