package reconciler

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
	"knative.dev/pkg/system"
)

func TestLeasesWaitForNoRateLimit(t *testing.T) {
	t.Setenv(system.NamespaceEnvKey, "headroom-system")
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	config := &rest.Config{Host: server.URL, QPS: 1, Burst: 1}
	client, _, err := leaseSettings(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	if limiter := client.CoordinationV1().RESTClient().GetRateLimiter(); limiter != nil {
		t.Errorf("leases are limited to %v requests a second", limiter.QPS())
	}
	if config.QPS != 1 {
		t.Errorf("the other clients' limit became %v", config.QPS)
	}
}
