// Package overrides keeps track of what each namespace's ScaleOverrides are
// doing. It writes nothing, so it runs alike on leaders and standbys.
package overrides

import (
	"context"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"
	serviceinformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/service"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	overrideinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scaleoverride"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/services"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// startTimeDelay gathers the starts of many pods into one new View.
const startTimeDelay = time.Second

// Tracker holds a View of each namespace that has overrides. It is safe for
// concurrent use once the informers have started.
type Tracker struct {
	overrides listers.ScaleOverrideLister
	services  servinglisters.ServiceLister
	revisions servinglisters.RevisionLister
	route     func(*servingv1.Service, []*servingv1.Revision) rollout.Route
	startTime func(*servingv1.Revision) time.Duration
	views     *watch.Derived[View]

	// now reads the wall clock. scheduled has a value once a timer has been set by it.
	now       func() time.Time
	scheduled chan struct{}

	onRevision, onOverride []func(types.NamespacedName)
}

func newTracker(overrides cache.SharedIndexInformer, objects, revisions cache.Indexer) *Tracker {
	tr := &Tracker{
		overrides: listers.NewScaleOverrideLister(overrides.GetIndexer()),
		services:  servinglisters.NewServiceLister(objects),
		revisions: servinglisters.NewRevisionLister(revisions),
		now:       func() time.Time { return time.Now().Round(0) },
		scheduled: make(chan struct{}, 1),
	}
	tr.views = watch.NewDerived(overrides, tr.build, tr.announce)
	return tr
}

// Start returns a Tracker that follows the informers. It must be called before they start.
func Start(ctx context.Context, traffic *services.Tracker) *Tracker {
	overrides, objects, revisions := overrideinformer.Get(ctx).Informer(), serviceinformer.Get(ctx).Informer(), revisioninformer.Get(ctx).Informer()
	tr := newTracker(overrides, objects.GetIndexer(), revisions.GetIndexer())
	tr.route, tr.startTime = traffic.Route, traffic.StartTime
	watch.On(ctx, overrides, watch.SpecChanged, func(o *v1alpha1.ScaleOverride) { tr.views.Queue(o.Namespace) })
	watch.On(ctx, objects, routingChanged, func(s *servingv1.Service) { tr.views.Queue(s.Namespace) })
	watch.On(ctx, revisions, watch.SpecChanged, func(r *servingv1.Revision) { tr.views.Queue(r.Namespace) })
	traffic.OnStartTime(func(namespace string) { tr.views.QueueAfter(namespace, startTimeDelay) })
	go tr.views.Run(ctx, overrides.HasSynced, objects.HasSynced, revisions.HasSynced)
	go tr.followClock(ctx)
	return tr
}

func routingChanged(before, after *servingv1.Service) bool {
	return services.TrafficChanged(before, after) || !maps.Equal(before.Labels, after.Labels)
}

// OnRevision calls changed with each Revision whose Effect changes. It must be
// called before the informers start.
func (tr *Tracker) OnRevision(changed func(types.NamespacedName)) {
	tr.onRevision = append(tr.onRevision, changed)
}

// OnOverride is OnRevision for each override whose status may have changed.
func (tr *Tracker) OnOverride(changed func(types.NamespacedName)) {
	tr.onOverride = append(tr.onOverride, changed)
}

// Effect returns what overrides do to a Revision. It never answers from a View
// that was made without the Revision, so none is scaled before this is known.
func (tr *Tracker) Effect(key types.NamespacedName) override.Effect {
	v := tr.views.Current(key.Namespace, func(v *View) bool {
		revision, gone := tr.revisions.Revisions(key.Namespace).Get(key.Name)
		return gone != nil || v.revisions[revision.UID]
	})
	if v == nil {
		return override.Effect{}
	}
	return v.Effects[key.Name]
}

// View returns the namespace's View, or nil if it has no overrides.
func (tr *Tracker) View(namespace string) *View {
	return tr.views.Current(namespace, func(*View) bool { return true })
}

// Latest is View for event handlers: it never makes one, so it may be called
// before the informers have synced.
func (tr *Tracker) Latest(namespace string) *View { return tr.views.Latest(namespace) }

// announce tells of what a new View changes.
func (tr *Tracker) announce(namespace string, before, after *View) {
	tr.schedule(namespace, after)
	revisions, overrides := differences(before, after)
	tell(tr.onRevision, namespace, revisions)
	tell(tr.onOverride, namespace, overrides)
}

func tell(listeners []func(types.NamespacedName), namespace string, names []string) {
	for _, name := range names {
		for _, listener := range listeners {
			listener(types.NamespacedName{Namespace: namespace, Name: name})
		}
	}
}
