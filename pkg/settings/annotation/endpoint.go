package annotation

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"knative.dev/serving/pkg/networking"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const defaultMetricsPath = "/metrics"

var keyEndpoint = define(ours, `"8000/metrics", "8000" or "/stats"`, Prefix+"metrics-endpoint")

// endpoint returns where the gauges among measures and a histogram are, or the zero value if there is none.
func (r *reader) endpoint(measures []observe.Measure, histogram string) observe.Endpoint {
	at := readOr(r, keyEndpoint, parseEndpoint, observe.Endpoint{Path: defaultMetricsPath})
	switch {
	case histogram == "" && !slices.ContainsFunc(measures, observe.Measure.IsGauge):
		if !r.has(keyExtraMetrics) || len(measures) > 0 {
			r.warn(keyEndpoint, "has no effect without a gauge in %s, or a histogram in %s", keyExtraMetrics.name, keyTargetLatency.name)
		}
		return observe.Endpoint{}
	case at.Port == networking.AutoscalingQueueMetricsPort:
		r.warn(keyEndpoint, "names a port that Serving's queue-proxy holds in every pod, so the app cannot listen there. Give its gauges another")
	}
	return at
}

var errHost = errors.New("it is a port and a path, with no host: gauges are read at each pod's own address")

// parseEndpoint reads PORT, /PATH or PORT/PATH, with or without a colon before the port.
func parseEndpoint(text string) (observe.Endpoint, error) {
	text = strings.TrimSpace(strings.Map(plainRune, text))
	if text == "" {
		return observe.Endpoint{}, errEmpty
	}
	at := observe.Endpoint{Path: defaultMetricsPath}
	port, path, hasPath := strings.Cut(strings.TrimPrefix(text, ":"), "/")
	if strings.ContainsAny(port, ".:@") || strings.HasPrefix(path, "/") {
		return at, errHost
	}
	if hasPath {
		parsed, err := url.ParseRequestURI("/" + path)
		if err != nil || strings.ContainsAny(path, " #") {
			return at, errors.New("the path is not one that a URL can have")
		}
		at.Path = parsed.RequestURI()
	}
	if port == "" && hasPath {
		return at, nil
	}
	n, err := whole(1, math.MaxUint16)(port)
	if err != nil {
		return at, fmt.Errorf("in the port, %w", err)
	}
	switch at.Port = uint16(n); at.Port {
	case networking.BackendHTTPPort, networking.BackendHTTP2Port, networking.BackendHTTPSPort:
		return at, fmt.Errorf("port %d is the queue-proxy's, where a scrape would count as a request", n)
	case networking.QueueAdminPort:
		return at, fmt.Errorf("port %d is the queue-proxy's, where a scrape could drain the pod", n)
	}
	return at, nil
}
