package rig

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
)

// Change is a Deployment starting to ask for a number of pods. At is when the test heard of it.
type Change struct {
	At       time.Time
	Replicas int
}

// History is every number of pods that a Deployment has asked for, oldest first.
type History []Change

// History returns what the Revision has asked for since its creation. It comes from a watch, so it
// misses nothing, but may trail a direct read by a moment.
func (v *Revision) History() History {
	v.rig.replicas.mu.Lock()
	defer v.rig.replicas.mu.Unlock()
	return slices.Clone(v.rig.replicas.histories[v.DeploymentName()])
}

// Since returns the change that was in force at t, and those after it.
func (h History) Since(t time.Time) History {
	for len(h) > 1 && !h[1].At.After(t) {
		h = h[1:]
	}
	return h
}

// Counts drops the times.
func (h History) Counts() []int {
	counts := make([]int, len(h))
	for i, change := range h {
		counts[i] = change.Replicas
	}
	return counts
}

// Last returns the present count, or 0 before there is one.
func (h History) Last() int {
	if len(h) == 0 {
		return 0
	}
	return h[len(h)-1].Replicas
}

// Max returns the highest count, or 0 before there is one.
func (h History) Max() int { return slices.Max(append(h.Counts(), 0)) }

func (h History) String() string {
	steps := make([]string, len(h))
	for i, change := range h {
		steps[i] = fmt.Sprintf("%d at %s", change.Replicas, change.At.UTC().Format("15:04:05.0"))
	}
	return strings.Join(steps, ", ")
}

// recorder keeps the History of each Deployment in a namespace.
type recorder struct {
	mu        sync.Mutex
	histories map[string]History
}

func (r *Rig) recordReplicas() *recorder {
	r.T.Helper()
	rec := &recorder{histories: map[string]History{}}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(r.Kube.AppsV1().RESTClient(), "deployments", r.Namespace, fields.Everything()),
		ObjectType:    &appsv1.Deployment{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { rec.observe(object.(*appsv1.Deployment)) },
			UpdateFunc: func(_, object any) { rec.observe(object.(*appsv1.Deployment)) },
		},
	})
	go informer.RunWithContext(r.Ctx)
	r.Eventually("namespace "+r.Namespace, func() error { return Equal(informer.HasSynced(), true) })
	return rec
}

func (rec *recorder) observe(deployment *appsv1.Deployment) {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	history, replicas := rec.histories[deployment.Name], int(*deployment.Spec.Replicas)
	if len(history) == 0 || history.Last() != replicas {
		rec.histories[deployment.Name] = append(history, Change{At: time.Now(), Replicas: replicas})
	}
}
