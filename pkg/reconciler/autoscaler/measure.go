package autoscaler

import (
	"context"
	"strings"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/logging"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/source/gauge"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

const metricsAPITimeout = 10 * time.Second

func (c *cluster) Measure(ctx context.Context, key engine.Key, poll observe.Poll) []observe.Usage {
	revision, err := c.revisions.Revisions(key.Namespace).Get(key.Name)
	switch {
	case err != nil:
		return nil
	case poll.Source != observe.MetricsAPI:
		return c.measureGauges(ctx, revision, poll)
	}
	return c.measureResources(ctx, revision, poll.Measures)
}

// measureGauges goes to the app's own port, past the queue-proxy, so a scrape is no request.
func (c *cluster) measureGauges(ctx context.Context, revision *servingv1.Revision, poll observe.Poll) []observe.Usage {
	if poll.Endpoint.Port == 0 {
		poll.Endpoint.Port = servingPort(revision)
	}
	var pods []gauge.Pod
	for _, pod := range c.pods.Of(string(revision.UID)) {
		// Anybody can put the Revision's label on a pod of their own namespace.
		if pod.Namespace == revision.Namespace && podstate.Ready(pod) {
			pods = append(pods, gauge.Pod{Name: pod.Name, IP: pod.Status.PodIP})
		}
	}
	return c.gauges(ctx, poll, pods)
}

func servingPort(revision *servingv1.Revision) uint16 {
	if ports := revision.Spec.GetContainer().Ports; len(ports) > 0 && ports[0].ContainerPort != 0 {
		return uint16(ports[0].ContainerPort)
	}
	return servingv1.DefaultUserPort
}

func (c *cluster) measureResources(ctx context.Context, revision *servingv1.Revision, measures []observe.Measure) []observe.Usage {
	var app workload.App
	for i := range revision.Spec.Containers {
		app.Containers = append(app.Containers, revision.Spec.Containers[i].Name)
	}
	if boost, _ := annotation.ResolveBoost(revision.Annotations, c.defaults(revision.Namespace)); boost.IsSet() {
		app.WarmUp = boost.Hold
	}

	ctx, cancel := context.WithTimeout(ctx, metricsAPITimeout)
	defer cancel()
	uid := string(revision.UID)
	list, err := c.metrics.PodMetricses(revision.Namespace).List(ctx, metav1.ListOptions{LabelSelector: serving.RevisionUID + "=" + uid})
	if err != nil {
		logging.FromContext(ctx).Warnw("Could not read the pods' use of CPU and memory",
			zap.String("revision", revision.Namespace+"/"+revision.Name), zap.Error(err))
	}
	usages := make([]observe.Usage, len(measures))
	for i, m := range measures {
		if err != nil {
			usages[i].Fault = observe.Fault{Reason: observe.NoMetricsAPI, Text: "the resource metrics API does not answer"}
		} else {
			usages[i] = app.Usage(time.Now(), m, c.pods.Of(uid), list.Items)
		}
	}
	return usages
}

const resourceHold = " Meanwhile the pod count does not fall, except to zero."

// cures follow a fault's own words in its condition.
var cures = map[observe.FaultReason]string{
	observe.NoMetricsAPI:    "Install or repair metrics-server (metrics.k8s.io)." + resourceHold,
	observe.NoCPURequest:    "Set resources.requests.cpu on every container of the Revision." + resourceHold,
	observe.NoMemoryRequest: "Set resources.requests.memory on every container of the Revision, or give the target as a size." + resourceHold,
	observe.NoPodMetrics:    "Check that metrics-server reaches the kubelets." + resourceHold,
	observe.GaugeUnreadable: "Check extra-metrics and metrics-endpoint, and that a NetworkPolicy or mesh admits headroom-controller. " +
		"Meanwhile such a pod counts as busy, and the other measures go on.",
	observe.HistogramUnreadable: "Check target-latency and metrics-endpoint, and that a NetworkPolicy or mesh admits headroom-controller. " +
		"The queue-proxy's own needs request-metrics-protocol: prometheus in config-observability. A goal for the mean needs no histogram.",
}

func explainFault(f observe.Fault) explanation {
	return explanation{warn: true, reason: string(f.Reason), message: strings.ToUpper(f.Text[:1]) + f.Text[1:] + ". " + cures[f.Reason]}
}
