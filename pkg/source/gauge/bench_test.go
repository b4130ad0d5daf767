//go:build unix

package gauge

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
)

// modelServerReply is shaped like a vLLM's with one engine: a few gauges and
// counters, and 25 histograms of 25 buckets, all labelled with the model.
func modelServerReply() string {
	const labels = `engine="0",model_name="meta-llama/Llama-3.1-8B-Instruct"`
	var b strings.Builder
	family := func(name, kind string) {
		fmt.Fprintf(&b, "# HELP %s What the server says of this metric, in a sentence.\n# TYPE %[1]s %s\n", name, kind)
	}
	single := func(name, kind string, value float64) {
		family(name, kind)
		fmt.Fprintf(&b, "%s{%s} %v\n", name, labels, value)
	}
	single("vllm:num_requests_waiting", "gauge", 3)
	single("vllm:kv_cache_usage_perc", "gauge", 0.5)
	for i := range 25 {
		single(fmt.Sprintf("vllm:tokens_of_kind_%d_total", i), "counter", 1234567)
		name := fmt.Sprintf("vllm:request_phase_%d_time_seconds", i)
		family(name, "histogram")
		for bucket := range 25 {
			fmt.Fprintf(&b, "%s_bucket{%s,le=\"%d.5\"} %d.0\n", name, labels, bucket, 1000*bucket)
		}
		fmt.Fprintf(&b, "%s_count{%s} 24000.0\n%[1]s_sum{%[2]s} 81234.56789\n", name, labels)
		single(name+"_created", "gauge", 1.7e9)
	}
	return b.String()
}

// BenchmarkReply compares reading two gauges with parsing the whole reply.
func BenchmarkReply(b *testing.B) {
	text := modelServerReply()
	selectors := []Selector{{Name: "vllm:num_requests_waiting"}, {Name: "vllm:kv_cache_usage_perc"}}
	for name, read := range map[string]func() (reply, error){
		"wanted": func() (reply, error) { return readReply(strings.NewReader(text), maxReply, selectors) },
		"whole":  func() (reply, error) { return parse(strings.NewReader(text)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			defer reportCPU(b)()
			for b.Loop() {
				if _, err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkRound reads two gauges from 200 pods. The pods' side runs in this process too.
func BenchmarkRound(b *testing.B) {
	text := []byte(modelServerReply())
	s := scraperOf(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(text) })
	poll, pods := pollOf("vllm:num_requests_waiting", "vllm:kv_cache_usage_perc"), somePods(200)
	b.SetBytes(int64(len(text) * len(pods)))
	b.ReportAllocs()
	defer reportCPU(b)()
	for b.Loop() {
		if got := s.Read(b.Context(), poll, pods)[0]; got.Used != 600 {
			b.Fatalf("got %v, %+v", got.Used, got.Fault)
		}
	}
	b.ReportMetric(float64(len(text)), "bytes/reply")
}

// reportCPU returns a function that reports the process's CPU time since, which a busy machine does not stretch.
func reportCPU(b *testing.B) func() {
	used := func() int64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	before := used()
	return func() { b.ReportMetric(float64(used()-before)/float64(b.N), "CPU-ns/op") }
}
