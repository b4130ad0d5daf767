//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// The Service is the KPA's, so nothing in its advice comes from Headroom's controller. The test is serial
// because turning on the queue-proxies' metrics restarts every Revision's pods. A latency goal reads them meanwhile.
func TestTuneFromPrometheus(t *testing.T) {
	r := rig.NewSerial(t)
	r.RequireLocal()
	r.Configure(rig.ServingNamespace, "config-observability", "request-metrics-protocol", "prometheus")
	shop := r.Service("shop").KPA().Concurrency(1).Env("START_DELAY", "3s").Set("min-scale", "1", "max-scale", "1").Submit()
	other := r.Service("other").KPA().Set("min-scale", "1").Create()
	timed := r.Service("timed").Set("target-latency", "p95=5s").Create()
	timed.Random(10, 300*time.Millisecond)
	shop.WaitReady()
	var targets []string
	for _, pod := range append(shop.Revision.Pods(), other.Revision.Pods()...) {
		targets = append(targets, pod.Status.PodIP+":9091")
	}
	p := runPrometheus(r, fmt.Appendf(nil, `{global: {scrape_interval: 2s}, scrape_configs: [{job_name: queue-proxy, static_configs: [{targets: ["%s"]}]}]}`,
		strings.Join(targets, `", "`)))
	counted := func(what string, least int) {
		p.wait(fmt.Sprintf(`sum(kn_serving_invocation_duration_seconds_count and on (instance) target_info{$here,kn_service_name=%q}) >= %d`, what, least),
			func(series int) bool { return series == 1 })
	}

	// What a pod served before its first sample is left out, and Prometheus takes a while to begin.
	p.wait(`target_info{$here}`, func(series int) bool { return series == len(targets) })

	// The other Service has shorter requests, which must not show.
	noise, load := other.Loop(1, "sleep=100ms"), shop.Loop(1, "sleep=500ms")
	counted("shop", 40)
	counted("other", 40)
	noise.Set(0)
	load.Set(0)
	sent := load.Completed()
	counted("shop", sent)

	run := func(output any, args ...string) string {
		var notes bytes.Buffer
		cmd := r.CLI(append(args, "shop", "-n", r.Namespace, "--prometheus", "http://"+p.address, "--since", "10m", "--price", "$0.50", "-o", "json")...)
		cmd.Stderr = &notes
		text, err := cmd.Output()
		r.Logf("%s said:\n%s", args[0], &notes)
		r.Must(err)
		r.Must(json.Unmarshal(text, output))
		return notes.String()
	}
	var simulated struct {
		Input struct {
			Requests            int
			MeanDurationSeconds float64
		}
		Runs []struct{ PodHours, Cost float64 }
	}
	notes := run(&simulated, "simulate", "--compare", "kpa")
	// The caller hung up on its last request, which may count as one of no length.
	if in := simulated.Input; in.Requests < sent/2 || in.Requests > sent+1 || in.MeanDurationSeconds < 0.5-0.5/float64(in.Requests) || in.MeanDurationSeconds > 1.5 {
		t.Errorf("it read %+v, of %d requests of half a second", in, sent)
	}
	if got := simulated.Runs; len(got) != 2 || got[1].PodHours == 0 || math.Abs(got[1].Cost-got[1].PodHours/2) > 1e-5 {
		t.Errorf("the runs are %+v, want two at $0.50 an hour", got)
	}
	if !strings.Contains(notes, "by 1 pod of shop-00001") {
		t.Error("the start time is not that of the Service's pod")
	}

	var tuned struct {
		Runs []struct {
			Best struct {
				Annotations map[string]string
				Tuned       struct{ Cost float64 }
			}
		}
	}
	run(&tuned, "tune", "--runs", "32")
	if best := tuned.Runs[0].Best; best.Annotations["autoscaling.knative.dev/class"] != "headroom" || best.Tuned.Cost == 0 {
		t.Errorf("the recommendation is %+v, want settings for Headroom and their cost", best)
	}
	waitSays(r, "explain timed", `p95 latency [2-9]\d\dms over the last .*, goal 5s: keeping 1 pod`)
}
