// Package fleet lets inquiries and metrics look at what the autoscaler is
// doing. It reads caches and engines when asked, and keeps nothing itself.
package fleet

import (
	"context"

	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/reports"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// Fleet is filled in by the autoscaler's constructor, before any informer runs.
type Fleet struct {
	Live, Shadow *engine.Engine
	Reports      *reports.Stream
	Usage        *metering.Recorder
	Deployments  appslisters.DeploymentLister
	Pods         workload.Pods
	// Scrape reads a Revision's ready pods, whatever its class.
	Scrape func(context.Context, engine.Key) observe.Scrape
	// Defaults is what Serving's ConfigMaps say.
	Defaults func() annotation.Cluster
}

// View is one Revision at one moment.
type View struct {
	Mode explain.Mode
	// Requested is the count that its Deployment asks for.
	Requested int32
	Census    workload.Census
	// Decided says that this process decides for it, and that Facts is set.
	Decided bool
	explain.Facts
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

// View returns the View of a PodAutoscaler's Revision.
func (f *Fleet) View(pa *v1alpha1.PodAutoscaler) View {
	v := View{Mode: explain.ModeOf(pa)}
	if d, err := f.Deployments.Deployments(pa.Namespace).Get(pa.Spec.ScaleTargetRef.Name); err == nil {
		v.Requested, v.Census = ptr.Deref(d.Spec.Replicas, 1), workload.Count(d, f.Pods.Of(pa.Labels[serving.RevisionUID]))
	}
	if e := f.Engine(v.Mode); e != nil {
		v.Facts, v.Decided = e.Snapshot(engine.Key{Namespace: pa.Namespace, Name: pa.Name}, pa.UID)
	}
	return v
}
