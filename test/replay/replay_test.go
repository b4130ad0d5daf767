//go:build e2e

// Package replay checks the simulator against a real cluster: it sends the same
// requests to a Service of each class at once, and then simulates them.
package replay

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

var (
	// Not "trace": go test takes that flag for its own, and overwrites the file.
	tracePath   = flag.String("requests", "", "CSV with the arrival first and the duration last (default: generated bursts)")
	from        = flag.Duration("from", 0, "start of the part to replay")
	partLength  = flag.Duration("for", 4*time.Minute, "its length")
	every       = flag.Int("every", 1, "keep one request in this many")
	cli         = flag.String("cli", "", "path of kn-headroom")
	concurrency = flag.Int64("concurrency", 8, "containerConcurrency")
	startDelay  = flag.Duration("start-delay", 9*time.Second, "how long the app takes to listen")
	cpuLimit    = flag.String("cpu-limit", "100m", "CPU limit of the CPU-bound app")
	tolerance   = flag.Float64("tolerance", 0.2, "how far a measured figure may be from the simulated one")
)

// tail follows the last arrival, so that a backlog is served within the run.
const tail = 20 * time.Second

func TestMain(m *testing.M) {
	flag.Parse()
	if *cli == "" {
		fmt.Println("run this with `make replay`")
		return
	}
	os.Exit(rig.Main(m))
}

func TestReplay(t *testing.T) {
	r := rig.New(t)
	define := func(name string) *rig.Builder {
		return r.Service(name).Concurrency(*concurrency).Env("START_DELAY", startDelay.String()).Set("window-", "", "initial-scale", "0")
	}
	services := []*rig.Service{define("headroom").Create(), define("kpa").KPA().Create()}
	replay(r, services, readRequests(r), meanWait)
}

// Each request needs a pod's whole CPU limit for 200 ms, so the load fills 2.4 pods. With no concurrency
// limit, requests pile up inside the pods and slow each other down.
func TestCPUBound(t *testing.T) {
	r := rig.New(t)
	define := func(name string) *rig.Builder {
		return r.Service(name).CPU(*cpuLimit, *cpuLimit).Env("START_DELAY", "3s").Set("window-", "", "initial-scale", "0")
	}
	services := []*rig.Service{define("headroom").Create().Computes(), define("kpa").KPA().Create().Computes()}
	replay(r, services, traffic.Paced(*partLength, traffic.Constant(12), traffic.Constant(0.2)), meanResponse, "--cores", "1")
}

// delay is a figure of what callers met, in seconds.
type delay struct {
	name string
	of   func(*traffic.Figures) float64
}

var (
	meanWait     = delay{"mean wait", func(f *traffic.Figures) float64 { return f.WaitSeconds.Mean }}
	meanResponse = delay{"mean response time", func(f *traffic.Figures) float64 { return f.LatencySeconds.Mean }}
)

// replay takes a Service of Headroom's and one of the KPA's, and the flags that describe their app to the simulator.
func replay(r *rig.Rig, services []*rig.Service, requests traffic.Trace, d delay, flags ...string) {
	length := (requests[len(requests)-1].Arrival + tail).Round(time.Second)
	began := time.Now()
	played := r.Play(requests, length, r.Timeout, services...)

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%d requests over %v, measured / simulated\nCLASS\tPOD START\tPOD-SECONDS\t%s\tSLOWEST ANSWER\tPOD STARTS\n", len(requests), length, strings.ToUpper(d.name))
	for i, s := range services {
		// The start time is the one figure that the simulation takes from the measurement.
		got, want := played[i], simulate(r, s, requests, length, played[i].StartTime, flags)[i]
		fmt.Fprintf(table, "%s\t%v\t%.0f / %.0f\t%.2fs / %.2fs\t%.1fs / %.1fs\t%d / %d\n", s.Name, got.StartTime,
			got.PodSeconds, want.PodSeconds, d.of(&got.Figures), d.of(&want.Figures),
			got.LatencySeconds.Max, want.LatencySeconds.Max, got.PodStarts, want.PodStarts)
		r.Logf("%s asked for %v pods, and in the simulation for %v", s.Name, s.Revision.History().Since(began).Counts(), want.counts())
		if got.Lost() > 0 {
			r.T.Errorf("%s: %d requests had no answer in %v", s.Name, got.Lost(), r.Timeout)
		}
		expectNear(r.T, s.Name+" pod-seconds", got.PodSeconds, want.PodSeconds)
		expectNear(r.T, s.Name+" "+d.name, d.of(&got.Figures), d.of(&want.Figures))
	}
	r.Must(table.Flush())
}

func expectNear(t *testing.T, what string, measured, simulated float64) {
	t.Helper()
	if math.Abs(measured-simulated) > *tolerance*simulated {
		t.Errorf("%s: measured %.4g, simulated %.4g", what, measured, simulated)
	}
}

func readRequests(r *rig.Rig) traffic.Trace {
	whole := traffic.Named("bursts").Generate(1, *from+*partLength)
	if *tracePath != "" {
		var err error
		whole, err = traffic.ReadFile(*tracePath)
		r.Must(err)
	}
	part := whole.Cut(*from, *partLength, *every)
	if len(part) == 0 {
		r.T.Fatal("that part of the trace has no request")
	}
	return part
}

// simulation is the simulated run of one class.
type simulation struct {
	traffic.Figures
	Timeline []struct{ Desired int }
}

// counts is each number of pods that it asked for.
func (s *simulation) counts() (counts []int) {
	for _, second := range s.Timeline {
		counts = append(counts, second.Desired)
	}
	return slices.Compact(counts)
}

// simulate runs the command that a user would, on the cluster's own Service and defaults.
func simulate(r *rig.Rig, s *rig.Service, requests traffic.Trace, length, startTime time.Duration, flags []string) [2]simulation {
	manifest := filepath.Join(r.T.TempDir(), "service.yaml")
	service := r.Run("kubectl", "-n", r.Namespace, "get", "services.serving.knative.dev", s.Name, "-o", "yaml")
	defaults := r.Run("kubectl", "-n", rig.ServingNamespace, "get", "configmap", "config-autoscaler", "-o", "yaml")
	r.Must(os.WriteFile(manifest, []byte(service+"\n---\n"+defaults), 0o600))
	trace := filepath.Join(r.T.TempDir(), "trace.csv")
	r.Must(os.WriteFile(trace, requests.CSV(), 0o600))
	out := r.Run(*cli, append([]string{"simulate", "-f", manifest, "--trace", trace, "--for", length.String(),
		"--start-time", startTime.String(), "--compare", "kpa", "-o", "json"}, flags...)...)
	var result struct{ Runs [2]simulation }
	r.Must(json.Unmarshal([]byte(out), &result))
	return result.Runs
}
