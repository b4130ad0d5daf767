//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// prometheus runs the configuration and the rules of docs/monitoring, at a faster pace.
type prometheus struct {
	*rig.Rig
	address string
}

func monitoringFile(r *rig.Rig, name string) []byte {
	text, err := os.ReadFile(filepath.Join(r.Root, "docs", "monitoring", name))
	r.Must(err)
	return text
}

func startPrometheus(r *rig.Rig) prometheus {
	return runPrometheus(r, bytes.ReplaceAll(monitoringFile(r, "prometheus.yaml"), []byte("15s"), []byte("2s")))
}

func runPrometheus(r *rig.Rig, configuration []byte) prometheus {
	dir := r.T.TempDir()
	config := filepath.Join(dir, "prometheus.yaml")
	r.Must(os.WriteFile(config, configuration, 0o600))
	r.Must(os.WriteFile(filepath.Join(dir, "alerts.yaml"), monitoringFile(r, "alerts.yaml"), 0o600))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	r.Must(err)
	r.Must(free.Close())

	var log bytes.Buffer
	server := exec.CommandContext(r.Ctx, "prometheus", "--config.file="+config, "--storage.tsdb.path="+filepath.Join(dir, "data"),
		"--web.listen-address="+free.Addr().String(), "--log.level=warn")
	server.Stderr = &log
	r.Must(server.Start())
	r.T.Cleanup(func() {
		_, _ = server.Process.Kill(), server.Wait()
		r.T.Logf("Prometheus's log:\n%s", &log)
	})
	return prometheus{r, free.Addr().String()}
}

// count returns how many series a query gives.
func (p prometheus) count(query string) (int, error) {
	client := http.Client{Timeout: 10 * time.Second}
	response, err := client.PostForm("http://"+p.address+"/api/v1/query", url.Values{"query": {query}})
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusServiceUnavailable {
		return 0, errors.New("the server is still starting")
	}
	var reply struct {
		Error string
		Data  struct{ Result []json.RawMessage }
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || reply.Error != "" {
		p.T.Fatalf("%s: %v %s", query, err, reply.Error)
	}
	return len(reply.Data.Result), nil
}

// wait waits until the number of series is as wanted. $here selects the test's namespace.
func (p prometheus) wait(query string, wanted func(series int) bool) {
	p.T.Helper()
	query = strings.ReplaceAll(query, "$here", fmt.Sprintf("k8s_namespace_name=%q", p.Namespace))
	p.Eventually(query, func() error {
		n, err := p.count(query)
		if err == nil && !wanted(n) {
			return fmt.Errorf("it gives %d series", n)
		}
		return err
	})
}

func dashboardQueries(r *rig.Rig) (queries []string) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct{ Targets []struct{ Expr string } }
	}
	r.Must(json.Unmarshal(monitoringFile(r, "dashboard.json"), &dashboard))
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			// This gives the series that have the label.
			queries = append(queries, regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).ReplaceAllString(variable.Query, `label_replace($1, "value", "$$1", "$2", "(.+)") unless on (value) vector(1)`))
		}
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	for i, query := range queries {
		queries[i] = strings.NewReplacer("$namespace", r.Namespace, "$service", ".*", "$__rate_interval", "5m").Replace(query)
	}
	return queries
}

func TestMonitoringOnARealPrometheus(t *testing.T) {
	r := rig.New(t)
	r.RequireLocal()
	p := startPrometheus(r)
	some, one, none := func(n int) bool { return n > 0 }, func(n int) bool { return n == 1 }, func(n int) bool { return n == 0 }

	// One pod, in as much trouble as can be: full, at its ceiling, below an override's floor, and boosted.
	shop := r.Service("shop").Concurrency(1).CPU("25m", "500m").With(holding(r, "monitoring.example.com/gpu")).
		Set("initial-scale", "0", "max-scale", "1", "startup-cpu-boost", "2x", "startup-cpu-boost-hold", "9m").Create()
	r.Service("old").KPA().Set("initial-scale", "0", "headroom-shadow", "true", "scale-buffer", "2").Submit()
	load := shop.Hold(3)
	shop.Revision.Annotate("scale-buffer", "1")
	applyOverride(r, "kick-off", "target: {service: shop}, minScale: 2")

	for _, query := range []string{
		`headroom_revision_load{$here,kn_service_name="shop"} == 3`,
		`headroom_revision_queue{$here,kn_service_name="shop"} == 2`,
		`headroom_revision_rule{$here,kn_service_name="shop",rule="MaxScale"}`,
		`headroom_revision_pod_seconds_total{$here,state="busy"} > 1`,
		`headroom_revision_resource_seconds_total{$here,resource="monitoring.example.com/gpu",state="busy"} > 2`,
		`headroom_revision_wait_seconds_bucket{$here,kn_service_name="shop",le="+Inf"} > 0`,
		`headroom_revision_modelled_pod_seconds_total{$here,state="spare"} > 1`,
		`headroom_revision_pods_boosted{$here} == 1`,
		`headroom_revision_pods_desired{$here,mode="shadow"} == 2`,
		`headroom_revision_pods_requested{$here,mode="shadow"} == 0`,
		// The KPA's series, for the Revision that we scale and not for the one in shadow.
		`kn_revision_pods_desired{$here}`,
		`kn_revision_pods_count{$here,kn_revision_name="shop-00001",kn_configuration_name="shop"} == 1`,
		`kn_revision_concurrency_stable{$here} > 2`,
		`ALERTS{$here,alertname="HeadroomBufferEmpty"}`,
		`ALERTS{$here,alertname="HeadroomAtCeilingWithQueue"}`,
		`ALERTS{$here,alertname="HeadroomScheduleNotReady"}`,
	} {
		p.wait(query, one) // One, though two controllers are scraped.
	}
	shop.Revision.Annotate("target-wait", "p95=1s")
	queries := dashboardQueries(r)
	for _, query := range queries {
		p.wait(query, some)
	}
	r.Logf("All %d queries of the dashboard give data.", len(queries))
	for _, name := range regexp.MustCompile(`headroom_\w+`).FindAllString(string(monitoringFile(r, "alerts.yaml")), -1) {
		p.wait(name, some)
	}

	deleteOverride(r, "kick-off")
	r.Must(r.Serving.ServingV1().Services(r.Namespace).Delete(r.Ctx, "old", metav1.DeleteOptions{}))
	p.wait(`{$here,__name__!~"ALERTS.*",kn_service_name!="shop"}`, none)
	p.wait(`kn_revision_pods_desired{$here}`, one)
	load.Set(0)
	r.Must(r.Serving.ServingV1().Services(r.Namespace).Delete(r.Ctx, "shop", metav1.DeleteOptions{}))
	p.wait(`{$here,__name__!~"ALERTS.*"}`, none)
}
