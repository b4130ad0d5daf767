// Package overrides keeps track of what each namespace's ScaleOverrides are
// doing. It writes nothing, so it runs alike on leaders and standbys.
package overrides

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"
	serviceinformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/service"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	overrideinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scaleoverride"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/override"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/slim"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/watch"
)

// startTimeDelay gathers the starts of many pods into one new View.
const startTimeDelay = time.Second

// Board holds a View of each namespace that has overrides. It is safe for
// concurrent use once the informers have started.
type Board struct {
	overrides listers.ScaleOverrideLister
	services  servinglisters.ServiceLister
	revisions servinglisters.RevisionLister
	starts    startTimes
	views     *watch.Derived[View]

	// now reads the wall clock. scheduled has a value once a timer has been set by it.
	now       func() time.Time
	scheduled chan struct{}

	onRevision, onOverride []func(types.NamespacedName)
}

var board = shared.Register(startBoard)

// Get returns the process's one Board. It must first be called before the informers start.
func Get(ctx context.Context) *Board { return board.Get(ctx) }

func newBoard(overrides cache.SharedIndexInformer, services, revisions cache.Indexer) *Board {
	b := &Board{
		overrides: listers.NewScaleOverrideLister(overrides.GetIndexer()),
		services:  servinglisters.NewServiceLister(services),
		revisions: servinglisters.NewRevisionLister(revisions),
		starts:    startTimes{byUID: map[string]time.Duration{}},
		now:       func() time.Time { return time.Now().Round(0) },
		scheduled: make(chan struct{}, 1),
	}
	b.views = watch.NewDerived(overrides, b.look, b.announce)
	return b
}

func startBoard(ctx context.Context) *Board {
	overrides, services, revisions := overrideinformer.Get(ctx).Informer(), serviceinformer.Get(ctx).Informer(), revisioninformer.Get(ctx).Informer()
	slim.Caches(ctx, services)
	b := newBoard(overrides, services.GetIndexer(), revisions.GetIndexer())
	watch.On(ctx, overrides, watch.SpecChanged, func(o *v1alpha1.ScaleOverride) { b.views.Queue(o.Namespace) })
	watch.On(ctx, services, routingChanged, func(s *servingv1.Service) { b.views.Queue(s.Namespace) })
	watch.On(ctx, revisions, watch.SpecChanged, func(r *servingv1.Revision) { b.views.Queue(r.Namespace) })
	b.starts.watch(ctx, func(namespace string) { b.views.QueueAfter(namespace, startTimeDelay) })
	go b.views.Run(ctx, overrides.HasSynced, services.HasSynced, revisions.HasSynced)
	go b.followClock(ctx)
	return b
}

func routingChanged(before, after *servingv1.Service) bool {
	return before.Generation != after.Generation || !maps.Equal(before.Labels, after.Labels) ||
		before.Status.LatestReadyRevisionName != after.Status.LatestReadyRevisionName ||
		!equality.Semantic.DeepEqual(before.Status.Traffic, after.Status.Traffic)
}

// OnRevision calls changed with each Revision whose Effect changes. It must be
// called before the informers start.
func (b *Board) OnRevision(changed func(types.NamespacedName)) {
	b.onRevision = append(b.onRevision, changed)
}

// OnOverride is OnRevision for each override whose status may have changed.
func (b *Board) OnOverride(changed func(types.NamespacedName)) {
	b.onOverride = append(b.onOverride, changed)
}

// Effect returns what overrides do to a Revision. It never answers from a View
// that was made without the Revision, so none is scaled before this is known.
func (b *Board) Effect(key types.NamespacedName) override.Effect {
	v := b.views.Current(key.Namespace, func(v *View) bool {
		revision, gone := b.revisions.Revisions(key.Namespace).Get(key.Name)
		return gone != nil || v.revisions[revision.UID]
	})
	if v == nil {
		return override.Effect{}
	}
	return v.Effects[key.Name]
}

// View returns the namespace's View, or nil if it has no overrides.
func (b *Board) View(namespace string) *View {
	return b.views.Current(namespace, func(*View) bool { return true })
}

// Latest is View for event handlers: it never makes one, so it may be called
// before the informers have synced.
func (b *Board) Latest(namespace string) *View { return b.views.Latest(namespace) }

// StartTime returns how long the pods of the Revision with a UID take to become ready, or 0.
func (b *Board) StartTime(revisionUID string) time.Duration { return b.starts.of(revisionUID) }

// announce tells of what a new View changes.
func (b *Board) announce(namespace string, before, after *View) {
	b.schedule(namespace, after)
	revisions, overrides := differences(before, after)
	tell(b.onRevision, namespace, revisions)
	tell(b.onOverride, namespace, overrides)
}

func tell(listeners []func(types.NamespacedName), namespace string, names []string) {
	for _, name := range names {
		for _, listener := range listeners {
			listener(types.NamespacedName{Namespace: namespace, Name: name})
		}
	}
}
