//go:build e2e

// Package bench measures Headroom beside the stock autoscaler, on the local
// cluster. It fails only if it cannot measure. See README.md.
package bench

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

var (
	wakes      = flag.Int("wakes", 64, "real cold starts for each class")
	bursts     = flag.Int("bursts", 8, "bursts from zero for each class")
	steps      = flag.Int("steps", 4, "steps on a warm Service for each class")
	sleeping   = flag.Int("sleeping", 1000, "Revisions in the fleet")
	singles    = flag.Int("singles", 100, "sleeping Revisions woken one by one")
	herd       = flag.Int("herd", 200, "sleeping Revisions woken at once")
	busy       = flag.Int("busy", 500, "busy Revisions, of four pods each")
	measureFor = flag.Duration("for", time.Minute, "how long CPU and memory are measured")
	keep       = flag.Bool("keep", false, "leave the fleet in place, and Serving's controller off")
)

// class is an autoscaler under test.
type class struct{ name, annotation string }

var (
	headroom = class{"headroom", "headroom"}
	kpa      = class{"kpa", autoscaling.KPA}
	classes  = []class{headroom, kpa}
)

func TestMain(m *testing.M) {
	code := rig.Main(m)
	printResults()
	os.Exit(code)
}

// row is one line of the results.
type row struct {
	measure string
	values  map[class]float64
}

var results []row

func record(r *rig.Rig, c class, measure string, value float64) {
	r.T.Helper()
	r.Logf("RESULT %s: %s = %.1f", c.name, measure, value)
	i := slices.IndexFunc(results, func(r row) bool { return r.measure == measure })
	if i < 0 {
		i, results = len(results), append(results, row{measure, map[class]float64{}})
	}
	results[i].values[c] = value
}

// recordTimes records percentiles by nearest rank, so with under 100 samples p99 is the slowest.
func recordTimes(r *rig.Rig, c class, measure string, samples []time.Duration, percentiles ...float64) {
	r.T.Helper()
	slices.Sort(samples)
	r.Logf("%s: %s: %v", c.name, measure, samples)
	for _, p := range percentiles {
		sample := samples[int(math.Ceil(p/100*float64(len(samples))))-1]
		record(r, c, fmt.Sprintf("%s, p%v of %d (ms)", measure, p, len(samples)), milliseconds(sample))
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func printResults() {
	if len(results) == 0 {
		return
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nMEASURE\tHEADROOM\tKPA\tKPA/HEADROOM")
	cell := func(value float64, known bool) string {
		if !known {
			return "-"
		}
		return fmt.Sprintf("%.1f", value)
	}
	for _, r := range results {
		ours, haveOurs := r.values[headroom]
		stock, haveKPA := r.values[kpa]
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", r.measure, cell(ours, haveOurs), cell(stock, haveKPA), cell(stock/ours, ours > 0 && haveKPA))
	}
	table.Flush()
}
