package autoscaler

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	netconfig "knative.dev/networking/pkg/config"
	"knative.dev/pkg/network"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/source"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

func (c *cluster) Scrape(ctx context.Context, key engine.Key) observe.Scrape {
	pa, err := c.podAutoscaler(key)
	if err != nil {
		return observe.Scrape{Asked: 1}
	}
	round := c.readPods(ctx, pa, c.pods.Of(pa.Labels[serving.RevisionUID]))
	c.spread.scraped(pa, round, func() { c.enqueueOurs(key) })
	return round.Scrape()
}

// readPods reads those of pods that are ready, in the ways that config-network allows.
func (c *cluster) readPods(ctx context.Context, pa *v1alpha1.PodAutoscaler, pods []*corev1.Pod) source.Round {
	where := source.Pods{Route: c.route()}
	if pa.Status.MetricsServiceName != "" {
		where.Service = network.GetServiceHostname(pa.Status.MetricsServiceName, pa.Namespace)
	}
	for _, pod := range pods {
		if podstate.Ready(pod) {
			where.Ready = append(where.Ready, source.Pod{Name: pod.Name, IP: pod.Status.PodIP})
		}
	}
	return c.read(ctx, where)
}

func (c *cluster) route() source.Route {
	switch config := c.config.Network(); {
	case config.MeshCompatibilityMode == netconfig.MeshCompatibilityModeEnabled:
		return source.ByService
	case config.EnableMeshPodAddressability:
		return source.ByPassthrough
	case config.MeshCompatibilityMode == netconfig.MeshCompatibilityModeDisabled:
		return source.ByAddress
	}
	return source.ByAddressOrService
}
