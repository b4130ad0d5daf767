package autoscaler

import (
	"context"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/logging"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/engine"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/workload"
)

const measureTimeout = 10 * time.Second

func (c *cluster) Measure(ctx context.Context, key engine.Key) load.Usage {
	revision, err := c.revisions.Revisions(key.Namespace).Get(key.Name)
	if err != nil {
		return load.Usage{}
	}
	var app workload.App
	for i := range revision.Spec.Containers {
		app.Containers = append(app.Containers, revision.Spec.Containers[i].Name)
	}
	if boost, _ := annotation.ResolveBoost(revision.Annotations); boost.IsSet() {
		app.WarmUp = boost.Hold
	}

	ctx, cancel := context.WithTimeout(ctx, measureTimeout)
	defer cancel()
	uid := string(revision.UID)
	list, err := c.metrics.PodMetricses(key.Namespace).List(ctx, metav1.ListOptions{LabelSelector: serving.RevisionUID + "=" + uid})
	if err != nil {
		logging.FromContext(ctx).Warnw("Could not read the pods' CPU use", zap.Stringer("revision", key), zap.Error(err))
		return load.Usage{Fault: load.NoMetricsAPI}
	}
	return app.Usage(time.Now(), c.pods.Of(uid), list.Items)
}

// explainCPU reports whether gap is a lack of CPU readings, and explains it.
func explainCPU(gap scaler.Gap) (explanation, bool) {
	var reason, cause string
	switch gap {
	case scaler.NoMetricsAPI:
		reason, cause = "MetricsAPIUnavailable", "The resource metrics API (metrics.k8s.io) does not answer; install or repair metrics-server"
	case scaler.NoCPURequest:
		reason, cause = "CPURequestMissing", "The metric cpu needs resources.requests.cpu on every container of the Revision"
	case scaler.Unmeasured:
		reason, cause = "PodMetricsMissing", "The resource metrics API has no recent sample of any ready pod; check that metrics-server reaches the kubelets"
	default:
		return explanation{}, false
	}
	return explanation{warn: true, reason: reason, message: cause + ". Meanwhile the pod count holds, except to wake and to go to zero."}, true
}
