// Package fleet lets inquiries and metrics look at what the autoscaler is
// doing. It reads caches and engines when asked, and keeps nothing itself.
package fleet

import (
	"context"

	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/engine"
	"github.com/headroom-autoscaler/headroom/pkg/internal/explain"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/reports"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/workload"
)

// Fleet is filled in by the autoscaler's constructor, before any informer runs.
type Fleet struct {
	Live, Shadow *engine.Engine
	Reports      *reports.Stream
	Deployments  appslisters.DeploymentLister
	Pods         workload.Pods
	// Scrape reads a Revision's ready pods, whatever its class.
	Scrape func(context.Context, engine.Key) load.Scrape
	// Defaults is what Serving's ConfigMaps say.
	Defaults func() annotation.Cluster
}

var fleet = shared.Register(func(context.Context) *Fleet { return &Fleet{} })

// Get returns the process's one Fleet.
func Get(ctx context.Context) *Fleet { return fleet.Get(ctx) }

// View is one Revision at one moment.
type View struct {
	Mode explain.Mode
	// Requested is the count that its Deployment asks for.
	Requested int32
	Census    workload.Census
	// Decided says that this process decides for it, and that Snapshot is set.
	Decided bool
	engine.Snapshot
}

// Engine returns the one that decides in a mode, or nil.
func (f *Fleet) Engine(mode explain.Mode) *engine.Engine {
	switch mode {
	case explain.Live:
		return f.Live
	case explain.Shadow:
		return f.Shadow
	default:
		return nil
	}
}

// Look returns the View of a PodAutoscaler's Revision.
func (f *Fleet) Look(pa *v1alpha1.PodAutoscaler) View {
	v := View{Mode: explain.ModeOf(pa)}
	if d, err := f.Deployments.Deployments(pa.Namespace).Get(pa.Spec.ScaleTargetRef.Name); err == nil {
		v.Requested, v.Census = ptr.Deref(d.Spec.Replicas, 1), workload.Count(d, f.Pods.Of(pa.Labels[serving.RevisionUID]))
	}
	if e := f.Engine(v.Mode); e != nil {
		v.Snapshot, v.Decided = e.Snapshot(engine.Key{Namespace: pa.Namespace, Name: pa.Name})
		v.Decided = v.Decided && v.UID == pa.UID
	}
	return v
}
