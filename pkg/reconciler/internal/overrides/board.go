// Package overrides keeps track of what each namespace's ScaleOverrides are
// doing. It writes nothing, so it runs alike on leaders and standbys.
package overrides

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"
	serviceinformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/service"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	overrideinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scaleoverride"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/override"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/watch"
)

// recheckEvery bounds how late a window is if the wall clock steps: timers
// follow the monotonic one.
const recheckEvery = time.Minute

// Board holds a View of each namespace that has overrides. It is safe for
// concurrent use once the informers have started.
type Board struct {
	once      sync.Once
	informer  cache.SharedIndexInformer
	overrides listers.ScaleOverrideLister
	services  servinglisters.ServiceLister
	revisions servinglisters.RevisionLister
	queue     workqueue.TypedDelayingInterface[string]
	starts    startTimes

	onRevision, onOverride []func(types.NamespacedName)

	// refreshing keeps an older View from replacing a newer one.
	refreshing sync.Mutex
	mu         sync.RWMutex
	views      map[string]*View
}

type boardKey struct{}

func init() {
	injection.Default.RegisterInformerFactory(func(ctx context.Context) context.Context {
		return context.WithValue(ctx, boardKey{}, &Board{})
	})
}

// Get returns the process's one Board. It must first be called before the informers start.
func Get(ctx context.Context) *Board {
	b, _ := ctx.Value(boardKey{}).(*Board)
	b.once.Do(func() { b.start(ctx) })
	return b
}

func (b *Board) start(ctx context.Context) {
	overrides, services, revisions := overrideinformer.Get(ctx), serviceinformer.Get(ctx), revisioninformer.Get(ctx)
	b.informer, b.views = overrides.Informer(), map[string]*View{}
	b.overrides, b.services, b.revisions = overrides.Lister(), services.Lister(), revisions.Lister()
	if err := services.Informer().SetTransform(slim); err != nil {
		logging.FromContext(ctx).Fatal("Could not set up a cache: ", err)
	}
	b.queue = watch.Namespaces(ctx, func(namespace string) { b.refresh(namespace) }, b.informer, services.Informer(), revisions.Informer())

	watch.On(ctx, b.informer, watch.SpecChanged, func(o *v1alpha1.ScaleOverride) { b.queue.Add(o.Namespace) })
	watch.On(ctx, services.Informer(), routingChanged, func(s *servingv1.Service) { b.queue.Add(s.Namespace) })
	watch.On(ctx, revisions.Informer(), watch.SpecChanged, func(r *servingv1.Revision) { b.queue.Add(r.Namespace) })
	b.starts.watch(ctx, b.queue.Add)
}

// slim keeps of a Service its name, labels and traffic, which is a small part of it.
func slim(obj any) (any, error) {
	if s, ok := obj.(*servingv1.Service); ok {
		s.ManagedFields, s.Annotations, s.Status.Conditions = nil, nil, nil
		s.Spec.ConfigurationSpec = servingv1.ConfigurationSpec{}
	}
	return obj, nil
}

func routingChanged(before, after *servingv1.Service) bool {
	return before.Generation != after.Generation || !maps.Equal(before.Labels, after.Labels) ||
		before.Status.LatestReadyRevisionName != after.Status.LatestReadyRevisionName ||
		!equality.Semantic.DeepEqual(before.Status.Traffic, after.Status.Traffic)
}

// OnRevision calls changed with each Revision whose Effect changes, and
// OnOverride with each override whose status may. Both must be called before
// the informers start.
func (b *Board) OnRevision(changed func(types.NamespacedName)) {
	b.onRevision = append(b.onRevision, changed)
}

// OnOverride is described with OnRevision.
func (b *Board) OnOverride(changed func(types.NamespacedName)) {
	b.onOverride = append(b.onOverride, changed)
}

// Effect returns what overrides do to a Revision. It never answers from a View
// that was made without the Revision, so none is scaled before this is known.
func (b *Board) Effect(key types.NamespacedName) override.Effect {
	v := b.View(key.Namespace)
	if revision, err := b.revisions.Revisions(key.Namespace).Get(key.Name); err == nil && v != nil && !v.revisions[revision.UID] {
		v = b.refresh(key.Namespace)
	}
	if v == nil {
		return override.Effect{}
	}
	return v.Effects[key.Name]
}

// View returns the namespace's View, or nil if it has no overrides.
func (b *Board) View(namespace string) *View {
	if v := b.Latest(namespace); v != nil || !watch.Any(b.informer, namespace) {
		return v
	}
	return b.refresh(namespace)
}

// Latest is View for event handlers: it never makes one, so it may be called
// before the informers have synced.
func (b *Board) Latest(namespace string) *View {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.views[namespace]
}

// StartTime returns how long the pods of the Revision with a UID take to become ready, or 0.
func (b *Board) StartTime(revisionUID string) time.Duration { return b.starts.of(revisionUID) }

// refresh replaces a namespace's View, and tells of what differs.
func (b *Board) refresh(namespace string) *View {
	b.refreshing.Lock()
	defer b.refreshing.Unlock()
	before := b.Latest(namespace)
	after := b.look(time.Now(), namespace, before)

	b.mu.Lock()
	if b.views[namespace] = after; after == nil {
		delete(b.views, namespace)
	}
	b.mu.Unlock()

	if after != nil && !after.Until.IsZero() {
		b.queue.AddAfter(namespace, min(time.Until(after.Until), recheckEvery))
	}
	revisions, overrides := differences(before, after)
	tell(b.onRevision, namespace, revisions)
	tell(b.onOverride, namespace, overrides)
	return after
}

func tell(listeners []func(types.NamespacedName), namespace string, names []string) {
	for _, name := range names {
		for _, listener := range listeners {
			listener(types.NamespacedName{Namespace: namespace, Name: name})
		}
	}
}
