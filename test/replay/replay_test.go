//go:build e2e

// Package replay checks the simulator against a real cluster: it sends the same
// requests to a Service of each class at once, and then simulates them.
package replay

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/headroom-autoscaler/headroom/test/internal/rig"
)

var (
	requestsPath = flag.String("requests", "", "CSV of arrival and duration in seconds, as `make replay` writes it")
	cli          = flag.String("cli", "", "path of kn-headroom")
	concurrency  = flag.Int64("concurrency", 8, "containerConcurrency")
	startDelay   = flag.Duration("start-delay", 9*time.Second, "how long the app takes to listen")
	tolerance    = flag.Float64("tolerance", 0.2, "how far a measured figure may be from the simulated one")
)

// tail follows the last arrival, so that a backlog is served within the run.
const tail = 20 * time.Second

func TestMain(m *testing.M) {
	flag.Parse()
	if *requestsPath == "" {
		fmt.Println("run this with `make replay`")
		return
	}
	os.Exit(rig.Main(m))
}

type request struct{ arrival, duration time.Duration }

// figures has the shape of a run in the JSON of simulate.
type figures struct {
	PodSeconds  float64
	PodStarts   int
	WaitSeconds struct{ Mean float64 }
}

// subject is the Service of one class.
type subject struct {
	class   string
	service *rig.Service
	pods    *podLog
	// waited has each request's latency beyond its duration.
	waited []time.Duration
}

func TestReplay(t *testing.T) {
	r := rig.New(t)
	requests := readRequests(r)
	var subjects []*subject
	for _, class := range []string{"headroom", "kpa"} {
		b := r.Service(class).Concurrency(*concurrency).Env("START_DELAY", startDelay.String()).Set("window-", "", "initial-scale", "0")
		if class == "kpa" {
			b = b.KPA()
		}
		service := b.Create()
		subjects = append(subjects, &subject{class, service, watchPods(r, service.Revision.Name), make([]time.Duration, len(requests))})
	}

	length := (requests[len(requests)-1].arrival + tail).Round(time.Second)
	begin := time.Now()
	play(t, begin, requests, subjects)
	time.Sleep(time.Until(begin.Add(length)))

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%d requests over %v, measured / simulated\nCLASS\tPOD START\tPOD-SECONDS\tMEAN WAIT\tPOD STARTS\n", len(requests), length)
	for _, s := range subjects {
		startTime := s.pods.meanStartTime()
		got, want := s.measure(begin.Add(length)), s.simulate(r, length, startTime)
		fmt.Fprintf(table, "%s\t%v\t%.0f / %.0f\t%.2fs / %.2fs\t%d / %d\n", s.class, startTime,
			got.PodSeconds, want.PodSeconds, got.WaitSeconds.Mean, want.WaitSeconds.Mean, got.PodStarts, want.PodStarts)
		expectNear(t, s.class+" pod-seconds", got.PodSeconds, want.PodSeconds)
		expectNear(t, s.class+" mean wait", got.WaitSeconds.Mean, want.WaitSeconds.Mean)
	}
	r.Must(table.Flush())
}

func expectNear(t *testing.T, what string, measured, simulated float64) {
	t.Helper()
	if math.Abs(measured-simulated) > *tolerance*simulated {
		t.Errorf("%s: measured %.4g, simulated %.4g", what, measured, simulated)
	}
}

func readRequests(r *rig.Rig) []request {
	file, err := os.Open(*requestsPath)
	r.Must(err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	r.Must(err)
	if len(rows) < 2 {
		r.T.Fatalf("%s has no request", *requestsPath)
	}
	seconds := func(text string) time.Duration {
		value, err := strconv.ParseFloat(text, 64)
		r.Must(err)
		return time.Duration(value * float64(time.Second))
	}
	var requests []request
	for _, row := range rows[1:] {
		requests = append(requests, request{seconds(row[0]), seconds(row[1])})
	}
	return requests
}

// play sends each request on time, whether or not earlier ones were answered.
func play(t *testing.T, begin time.Time, requests []request, subjects []*subject) {
	t.Helper()
	var inFlight sync.WaitGroup
	for i, req := range requests {
		time.Sleep(time.Until(begin.Add(req.arrival)))
		for _, s := range subjects {
			sent, wait := time.Now(), s.service.Go(fmt.Sprintf("sleep=%dus", req.duration.Microseconds()))
			inFlight.Go(func() {
				reply, err := wait()
				if err != nil {
					t.Errorf("%s: the request at %v failed: %v", s.class, req.arrival, err)
				}
				s.waited[i] = time.Since(sent) - req.duration
				s.pods.answered(reply)
			})
		}
	}
	inFlight.Wait()
}

func (s *subject) measure(end time.Time) (f figures) {
	f.PodSeconds, f.PodStarts = s.pods.cost(end)
	for _, w := range s.waited {
		f.WaitSeconds.Mean += w.Seconds() / float64(len(s.waited))
	}
	return f
}

// simulate runs the command that a user would, on the cluster's own Service and defaults.
func (s *subject) simulate(r *rig.Rig, length, startTime time.Duration) figures {
	manifest := filepath.Join(r.T.TempDir(), "service.yaml")
	service := r.Run("kubectl", "-n", r.Namespace, "get", "services.serving.knative.dev", s.service.Name, "-o", "yaml")
	defaults := r.Run("kubectl", "-n", rig.ServingNamespace, "get", "configmap", "config-autoscaler", "-o", "yaml")
	r.Must(os.WriteFile(manifest, []byte(service+"\n---\n"+defaults), 0o600))
	out := r.Run(*cli, "simulate", "-f", manifest, "--trace", *requestsPath, "--for", length.String(),
		"--start-time", startTime.String(), "--compare", "kpa", "-o", "json")
	var result struct{ Runs [2]figures }
	r.Must(json.Unmarshal([]byte(out), &result))
	if s.class == "kpa" {
		return result.Runs[1]
	}
	return result.Runs[0]
}
