package platform

import (
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
)

// retryEvery is how soon a resource that is defined again is noticed.
const retryEvery = 3 * time.Second

// AllowMissing wraps a client's transport, so that to an informer one of
// Headroom's resources that is not defined is one with no objects. A process
// starts no controller until every informer has listed, and scaling must not
// wait for a definition that somebody has deleted.
func (m *Monitor) AllowMissing(next http.RoundTripper) http.RoundTripper {
	return &optional{monitor: m, next: next}
}

type optional struct {
	monitor *Monitor
	next    http.RoundTripper
}

// flag returns the field for a resource, or nil.
func (l *Lacks) flag(resource string) *bool {
	switch resource {
	case "scaleoverrides":
		return &l.Overrides
	case "scalebudgets":
		return &l.Budgets
	case "scaleinquiries":
		return &l.Inquiries
	}
	return nil
}

// Resources names those that are not defined.
func (l Lacks) Resources() (names []string) {
	for _, name := range []string{"scaleoverrides", "scalebudgets", "scaleinquiries"} {
		if *l.flag(name) {
			names = append(names, name)
		}
	}
	return names
}

func (o *optional) RoundTrip(req *http.Request) (*http.Response, error) {
	// Only a request for a resource in all namespaces has nothing else in its path.
	_, resource, _ := strings.Cut(req.URL.Path, "/apis/"+v1alpha1.SchemeGroupVersion.String()+"/")
	if req.Method != http.MethodGet || new(Lacks).flag(resource) == nil {
		return o.next.RoundTrip(req)
	}
	query := req.URL.Query()
	for {
		resp, err := o.next.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusNotFound {
			return resp, err
		}
		missing := resp.StatusCode == http.StatusNotFound
		o.monitor.Update(func(l *Lacks) { *l.flag(resource) = missing })
		// A watch that carries on from real objects must fail, so that the informer lists again.
		if !missing || query.Has("watch") && query.Get("resourceVersion") != "" {
			return resp, nil
		}
		resp.Body.Close()
		if !query.Has("watch") {
			return emptyList(req), nil
		}
		// The watch that follows an empty list has no resourceVersion. Once it is
		// accepted, it begins with all the objects that there are.
		select {
		case <-req.Context().Done():
			return nil, req.Context().Err()
		case <-time.After(retryEvery):
		}
	}
}

// WrappedRoundTripper lets client-go reach the transport beneath.
func (o *optional) WrappedRoundTripper() http.RoundTripper { return o.next }

func emptyList(req *http.Request) *http.Response {
	return &http.Response{
		StatusCode: http.StatusOK, Request: req, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(strings.NewReader(`{"items":[]}`)),
	}
}
