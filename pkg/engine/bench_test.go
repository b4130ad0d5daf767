//go:build unix

package engine

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// BenchmarkFleet shows how the Engine's costs grow with the number of Revisions.
func BenchmarkFleet(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprint("wake/", size), func(b *testing.B) { benchmarkWake(b, size) })
		b.Run(fmt.Sprint("busy/", size), func(b *testing.B) { benchmarkBusy(b, size) })
	}
}

// benchmarkWake times a sleeping Revision's first report to its write, among others that sleep.
func benchmarkWake(b *testing.B, size int) {
	woken := make(chan Key, 1)
	f, empty := newFleet(b, rate.Inf, func(key Key, _ Change) { woken <- key }), liveBytes()
	for i := range size {
		f.put(i, 0, nil)
	}
	each := float64(liveBytes()-empty) / float64(size)
	var took []time.Duration
	for i := 0; b.Loop(); i = (i + 1) % size {
		key, began := member(i), time.Now()
		f.Report(key, firstRequest)
		<-woken
		took = append(took, time.Since(began))
		f.Forget(key)
		f.put(i, 0, nil)
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(took[len(took)/2]), "p50-ns")
	b.ReportMetric(float64(took[len(took)*99/100]), "p99-ns")
	b.ReportMetric(each, "B/Revision")
}

// benchmarkBusy measures the process's CPU while every Revision has a report each second, and
// its ticks and scrapes. It keeps to real time: in a tight loop the smaller fleet would stay in
// the processor's cache, as no real one does.
func benchmarkBusy(b *testing.B, size int) {
	const warmUp, seconds = 10, 10
	f, keys := newFleet(b, rate.Inf, nil), make([]Key, size)
	for i := range keys {
		keys[i] = member(i)
		f.put(i, 4, nil)
	}
	pass := func(seconds int) {
		for tick := time.Tick(time.Second); seconds > 0; seconds-- {
			for _, key := range keys {
				f.Report(key, observe.Report{Source: "activator", Concurrency: 4})
			}
			<-tick
		}
	}
	pass(warmUp)
	before := processTime(b)
	for b.Loop() {
		pass(seconds)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(processTime(b)-before)/float64(b.N*seconds*size), "CPU-ns/Revision/s")
}

func processTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
