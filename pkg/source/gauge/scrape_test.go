package gauge

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// scraperOf returns a Scraper whose every connection leads to one server on loopback. The Host of a request tells the pod.
func scraperOf(t testing.TB, handler http.HandlerFunc) *Scraper {
	server := httptest.NewServer(handler)
	s := NewScraper()
	s.podTimeout = time.Minute
	s.transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	t.Cleanup(server.Close)
	return s
}

func pollOf(names ...string) observe.Poll {
	poll := observe.Poll{Source: observe.App, Endpoint: observe.Endpoint{Port: 8000, Path: "/metrics"}}
	for _, name := range names {
		poll.Measures = append(poll.Measures, observe.Measure{Name: name, Target: 1})
	}
	return poll
}

func somePods(n int) []Pod {
	pods := make([]Pod, n)
	for i := range pods {
		pods[i] = Pod{Name: fmt.Sprint("pod-", i+1), IP: fmt.Sprint("127.0.0.", i+1)}
	}
	return pods
}

func TestOneRequestAPodGivesEveryGauge(t *testing.T) {
	var requests atomic.Int32
	s := scraperOf(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, map[string]string{
			"127.0.0.1:8000/stats?v=2": "jobs 1\ncache 0.5\n",
			"[::1]:8000/stats?v=2":     "jobs 2\ncache NaN\n",
		}[r.Host+r.RequestURI])
	})
	poll := pollOf("jobs", "cache")
	poll.Endpoint.Path = "/stats?v=2"
	want := []observe.Usage{
		{Used: 3, Measured: 2, ByPod: map[string]float64{"a": 1, "b": 2}},
		{Used: 0.5, Measured: 1, ByPod: map[string]float64{"a": 0.5}, Fault: observe.Fault{
			Reason: observe.GaugeUnreadable, Text: "the gauge cache cannot be read at :8000/stats?v=2: it is NaN",
		}},
	}
	if diff := cmp.Diff(want, s.Read(t.Context(), poll, []Pod{{"a", "127.0.0.1"}, {"b", "::1"}})); diff != "" || requests.Load() != 2 {
		t.Errorf("%d requests; (-want +got):\n%s", requests.Load(), diff)
	}
}

func TestABadEndpointIsAFaultThatNamesTheGauge(t *testing.T) {
	var followed atomic.Bool
	var sent atomic.Int64
	huge := func(w http.ResponseWriter, _ *http.Request) {
		chunk := strings.Repeat("other 1\n", 1<<13)
		for n, err := io.WriteString(w, "jobs 1\n"); err == nil && sent.Add(int64(n)) < 100<<20; {
			n, err = io.WriteString(w, chunk)
		}
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    string
	}{
		"hangs": {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, "in time"},
		"hangs in the body": {func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "jobs 1\n")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}, "in time"},
		"redirects": {func(w http.ResponseWriter, r *http.Request) {
			followed.Store(r.URL.Path != "/metrics")
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		}, "redirect (status 302)"},
		"is not found":    {http.NotFound, "status 404"},
		"streams 100 MB":  {huge, "too large"},
		"promises 100 MB": {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100000000") }, "too large"},
		"breaks off": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "jobs 1")
		}, "connection fails"},
		"has endless headers": {func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X", strings.Repeat("x", 1<<20)) }, "connection fails"},
	} {
		s := scraperOf(t, c.handler)
		if c.want == "in time" {
			s.podTimeout = 100 * time.Millisecond
		}
		got := s.Read(t.Context(), pollOf("jobs"), somePods(1))[0]
		if text := got.Fault.Text; got.Measured != 0 || !strings.HasPrefix(text, "the gauge jobs ") || !strings.Contains(text, c.want) {
			t.Errorf("an endpoint that %s: got %+v, want %q", name, got, c.want)
		}
	}
	if followed.Load() || sent.Load() > 50<<20 {
		t.Errorf("followed a redirect: %v; took %d bytes of a huge reply", followed.Load(), sent.Load())
	}
}

func TestOnlyAnAddressIsDialled(t *testing.T) {
	s := scraperOf(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("asked %s", r.Host) })
	if got := s.Read(t.Context(), pollOf("jobs"), []Pod{{"new", ""}, {"named", "localhost"}})[0]; !got.Fault.IsSet() {
		t.Errorf("got %+v, want a fault", got)
	}
}

func TestOneRevisionsHangingPodsDelayNoOther(t *testing.T) {
	hanging := make(chan struct{}, 2*podsAtOnce)
	s := scraperOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			hanging <- struct{}{}
			<-r.Context().Done()
		}
		fmt.Fprint(w, "jobs 1\n")
	})
	slow := pollOf("jobs")
	slow.Endpoint.Path = "/slow"
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go s.Read(ctx, slow, somePods(2*podsAtOnce))
	for range podsAtOnce {
		<-hanging
	}
	if got := s.Read(t.Context(), pollOf("jobs"), somePods(3))[0]; got.Used != 3 || len(hanging) > 0 {
		t.Errorf("got %+v, with %d more of the slow pods asked", got, len(hanging))
	}
}
