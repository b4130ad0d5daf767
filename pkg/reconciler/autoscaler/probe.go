package autoscaler

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"time"

	"knative.dev/networking/pkg/apis/networking"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	nethttp "knative.dev/networking/pkg/http"
	"knative.dev/networking/pkg/http/header"
	"knative.dev/networking/pkg/prober"
	"knative.dev/pkg/network"
	"knative.dev/serving/pkg/activator"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
)

const probeTimeout = 3 * time.Second

// Probe needs both Serving's word and the activator's own answer: Serving says
// that the activator is in the path even when it had none to put there. With
// always set it has been there all along, and Serving's word will do.
func (c *cluster) Probe(ctx context.Context, key engine.Key, always bool) (time.Duration, bool) {
	sks, err := c.sks.ServerlessServices(key.Namespace).Get(key.Name)
	if err != nil || sks.Spec.Mode != netv1alpha1.SKSOperationModeProxy || sks.Status.ObservedGeneration != sks.Generation {
		return 0, false
	}
	if !sks.Status.GetCondition(netv1alpha1.ActivatorEndpointsPopulated).IsTrue() {
		return 0, false
	}
	if always {
		return sks.Status.ProxyFor(), true
	}

	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	host := network.GetServiceHostname(sks.Status.ServiceName, key.Namespace)
	port := strconv.Itoa(networking.ServicePort(sks.Spec.ProtocolType))
	answered, _ := prober.Do(ctx, c.prober, "http://"+net.JoinHostPort(host, port)+nethttp.HealthCheckPath,
		prober.WithHeader(header.ProbeKey, activator.Name),
		prober.WithHeader(header.UserAgentKey, header.AutoscalingUserAgent),
		prober.ExpectsStatusCodes([]int{http.StatusOK}),
		prober.ExpectsBody(activator.Name))
	return sks.Status.ProxyFor(), answered
}
