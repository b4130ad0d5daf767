package history

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

var end = time.Unix(1_900_000_000, 0)

// pod is a series with a value every 15 s, from so many seconds before the end.
func pod(name string, before int, value func(i int, at int64) float64, samples int) string {
	var values []string
	for i := range samples {
		at := end.Unix() - int64(before-15*i)
		values = append(values, fmt.Sprintf(`[%d, "%f"]`, at, value(i, at)))
	}
	return fmt.Sprintf(`{"metric": {"instance": %q}, "values": [%s]}`, name, strings.Join(values, ","))
}

func read(t *testing.T, o trace.Options, answer func(query string) string) (*trace.Trace, error) {
	t.Helper()
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/prefix/api/v1/query_range" || r.Header.Get("X-Scope-OrgID") != "prod" {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `{"status": "success", "data": {"resultType": "matrix", "result": [%s]}}`, answer(r.FormValue("query")))
	}))
	defer prometheus.Close()
	server, err := NewServer(strings.TrimPrefix(prometheus.URL, "http://")+"/prefix/graph?g0.expr=up", []string{"X-Scope-OrgID: prod"}, "")
	if err != nil {
		t.Fatal(err)
	}
	return (&Query{Server: server, Namespace: "store", Service: "shop", End: end, Since: time.Hour}).Read(t.Context(), &o)
}

func TestEveryRequestOfTheHistoryCountsOnce(t *testing.T) {
	counts := map[string][]float64{
		"old":       {9000, 9030, 9060}, // 60 since the history began.
		"brief":     {1, 1, 1},          // 1, which rate() would miss.
		"restarted": {10, 20, 4},        // 24.
	}
	got, err := read(t, trace.Options{}, func(query string) string {
		var series []string
		for name, before := range map[string]int{"old": 3600, "brief": 1800, "restarted": 600} {
			series = append(series, pod(name, before, func(i int, at int64) float64 {
				switch {
				case strings.Contains(query, "timestamp("):
					return float64(at)
				case strings.Contains(query, "_sum"):
					return 2 * counts[name][i]
				}
				return counts[name][i]
			}, 3))
		}
		return strings.Join(series, ",")
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(got.Requests) != 85 || got.MeanDuration() != 2*time.Second || got.Start.Sub(end.Add(-time.Hour)).Abs() > 15*time.Second {
		t.Errorf("got %q, want 85 requests of 2s from the beginning", got.Describe())
	}
}

func TestSeriesWithoutTheirUnitAreFoundAndNoOthersAskedFor(t *testing.T) {
	// A selector with no matcher would load every Service's series.
	unmatched := regexp.MustCompile(`(_count|_sum|target_info)[^{]`)
	got, err := read(t, trace.Options{}, func(query string) string {
		switch {
		case unmatched.MatchString(query):
			t.Errorf("%s selects the series of other Services", query)
		case !strings.Contains(query, "kn_serving"):
			return `{"metric": {"job": "queue", "instance": "10.0.0.1:9091"}, "values": []}`
		case strings.Contains(query, `kn_serving_invocation_duration_count{job=~"queue",instance=~"10\\.0\\.0\\.1:9091"}`) && strings.Contains(query, "timestamp("):
			return pod("a", 600, func(_ int, at int64) float64 { return float64(at) }, 3)
		case !strings.Contains(query, "_seconds"):
			return pod("a", 600, func(i int, _ int64) float64 { return float64(30 * i) }, 3)
		}
		return ""
	})
	if err != nil {
		t.Fatal(err)
	}
	if said := strings.Join(got.Describe(), " "); len(got.Requests) != 60 || got.MeanDuration() != time.Second || !strings.Contains(said, "span only") {
		t.Errorf("got %s, want 60 requests of 1s, in a small part of the hour", said)
	}
}

func TestAPrivateAuthorityIsTrustedOnlyFromItsFile(t *testing.T) {
	prometheus := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"status": "success", "data": {"resultType": "matrix", "result": []}}`)
	}))
	defer prometheus.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: prometheus.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{"": "with --prometheus-ca FILE", authority: "has no kn_serving", authority + ".gone": "no such file"} {
		server, err := NewServer(prometheus.URL, nil, file)
		if err == nil {
			_, err = (&Query{Server: server, End: end, Since: time.Hour}).Read(t.Context(), &trace.Options{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the file %q gives %v, want %q", file, err, want)
		}
	}
}

func TestConcurrencyAloneNeedsADuration(t *testing.T) {
	answer := func(query string) string {
		if !strings.Contains(query, stableConcurrency) {
			return ""
		}
		return pod("", 60, func(int, int64) float64 { return 5 }, 4)
	}
	if _, err := read(t, trace.Options{}, answer); err == nil || !strings.Contains(err.Error(), "--duration") {
		t.Errorf("got %v, want to be asked for --duration", err)
	}
	// The step is a second, so four samples of 5 in flight are 40 requests of half a second.
	if got, err := read(t, trace.Options{Duration: time.Second / 2}, answer); err != nil || len(got.Requests) != 40 {
		t.Errorf("got %+v and %v, want 40 requests", got, err)
	}
	if _, err := read(t, trace.Options{}, func(string) string { return "" }); err == nil || !strings.Contains(err.Error(), "request-metrics-protocol") {
		t.Errorf("got %v, want the setting that gives the series", err)
	}
}

func TestAFailedQueryNamesItsCauseAndNoPassword(t *testing.T) {
	for status, c := range map[int]struct{ body, want string }{
		http.StatusUnauthorized:        {"", "--prometheus-header"},
		http.StatusPartialContent:      {`{"status": "success", "warnings": ["no store has 0h to 20h"], "data": {"resultType": "matrix", "result": []}}`, "partial, as it warns: \"no store"},
		http.StatusAccepted:            {strings.Repeat(" ", trace.MaxReply+1), "over 64 MiB"},
		http.StatusBadGateway:          {"no upstream", "502 no upstream"},
		http.StatusOK:                  {"<html>Sign in", "not JSON"},
		http.StatusUnprocessableEntity: {`{"status": "error", "error": "too many samples"}`, "too many samples"},
	} {
		prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, c.body)
		}))
		server, _ := NewServer(strings.Replace(prometheus.URL, "//", "//me:secret@", 1), nil, "")
		_, err := (&Query{Server: server, End: end, Since: time.Hour}).Read(t.Context(), &trace.Options{})
		if prometheus.Close(); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("status %d gives %v, want %q", status, err, c.want)
		}
	}
}
