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
	// Reports is nil where Headroom only observes.
	Reports     *reports.Stream
	Usage       *metering.Recorder
	Deployments appslisters.DeploymentLister
	Pods        workload.Pods
	// Scrape reads a Revision's ready pods, whatever its class.
	Scrape func(context.Context, engine.Key) observe.Scrape
	// Fallback is what the annotations of a namespace's Revisions fall back on.
	Fallback func(namespace string) annotation.Cluster
}

// Observing reports whether this process only shadows.
func (f *Fleet) Observing() bool { return f.Reports == nil }

// Mode returns Headroom's part in scaling a PodAutoscaler's Revision.
func (f *Fleet) Mode(pa *v1alpha1.PodAutoscaler) explain.Mode {
	return explain.ModeOf(pa, f.Fallback(pa.Namespace).Defaults)
}

// Resolve returns the settings that an engine works with, given the last good values.
func (f *Fleet) Resolve(pa *v1alpha1.PodAutoscaler, lastGood map[string]string) annotation.Resolved {
	c := f.Fallback(pa.Namespace)
	if pa.Class() != annotation.Class {
		c.Defaults = c.Defaults.ForShadow(pa.Annotations)
	}
	return annotation.Resolve(pa, c, lastGood)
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
	v := View{Mode: f.Mode(pa)}
	if d, err := f.Deployments.Deployments(pa.Namespace).Get(pa.Spec.ScaleTargetRef.Name); err == nil {
		v.Requested, v.Census = ptr.Deref(d.Spec.Replicas, 1), workload.Count(d, f.Pods.Of(pa.Labels[serving.RevisionUID]))
	}
	if e := f.Engine(v.Mode); e != nil {
		v.Facts, v.Decided = e.Snapshot(engine.Key{Namespace: pa.Namespace, Name: pa.Name}, pa.UID)
	}
	return v
}
