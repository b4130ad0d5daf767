// Package memapi is a Kubernetes API server in memory, for tests. It has
// versions, conflicts, merge patches, label selectors and watches, but no
// defaults or validation. It opens no socket, so it works under testing/synctest.
package memapi

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
)

// Object is of any kind.
type Object = unstructured.Unstructured

// Key names an object. Resource is the plural with its group, such as "deployments.apps".
type Key struct{ Resource, Namespace, Name string }

// KeyOf returns where an object is stored.
func KeyOf(o *Object) Key {
	resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
	return Key{resource.GroupResource().String(), o.GetNamespace(), o.GetName()}
}

// String gives "resource.group namespace/name", less the parts that are empty.
func (k Key) String() string {
	return k.Resource + " " + strings.TrimPrefix(k.Namespace+"/"+k.Name, "/")
}

// Server is safe for concurrent use.
type Server struct {
	mu      sync.Mutex
	objects map[Key]*Object
	// log is every change so far. An object's resourceVersion is its position in it, from 1.
	log   []change
	grown *sync.Cond
}

type change struct {
	Type   watch.EventType `json:"type"`
	Object *Object         `json:"object"`
	key    Key
}

// New returns an empty Server.
func New() *Server {
	s := &Server{objects: map[Key]*Object{}}
	s.grown = sync.NewCond(&s.mu)
	return s
}

// Put creates or replaces an object.
func (s *Server) Put(o *Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(KeyOf(o), o.DeepCopy())
}

// Get returns a copy of an object, or nil.
func (s *Server) Get(key Key) *Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[key].DeepCopy()
}

// Delete removes an object that exists.
func (s *Server) Delete(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(key)
}

// Keys lists the objects, in no order.
func (s *Server) Keys() []Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.objects))
}

// store lets an object that names no UID or generation go on from those of the one that it replaces.
func (s *Server) store(key Key, o *Object) {
	kind := watch.Added
	if old := s.objects[key]; old != nil {
		kind = watch.Modified
		generation := old.GetGeneration()
		if generation > 0 && !reflect.DeepEqual(old.Object["spec"], o.Object["spec"]) {
			generation++
		}
		o.SetUID(cmp.Or(o.GetUID(), old.GetUID()))
		o.SetGeneration(cmp.Or(o.GetGeneration(), generation))
	}
	s.objects[key] = o
	s.record(kind, key, o)
}

func (s *Server) remove(key Key) {
	s.record(watch.Deleted, key, s.objects[key].DeepCopy())
	delete(s.objects, key)
}

func (s *Server) record(kind watch.EventType, key Key, o *Object) {
	o.SetResourceVersion(strconv.Itoa(len(s.log) + 1))
	s.log = append(s.log, change{kind, o, key})
	s.grown.Broadcast()
}
