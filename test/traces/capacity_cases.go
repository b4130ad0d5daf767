package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/offline"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// A case of these families begins on one pod, and counts from settleTime on.
const settleTime, familyLength = 10 * time.Minute, 40 * time.Minute

var familyStarts = []time.Duration{5 * time.Second, 30 * time.Second, 2 * time.Minute}

// family is a kind of app, on the concurrency limits that platforms give by default.
type family struct {
	name string
	// draw returns an app whose traffic is at most peak times its mean.
	draw func(d dice, peak float64) app
}

type app struct {
	// rate is the mean arrivals a second, and service the seconds that each takes on an idle pod.
	rate    float64
	service traffic.Curve
	flags   string
}

type dice struct{ *rand.Rand }

// between draws evenly on a scale of ratios.
func (d dice) between(low, high float64) float64 { return low * math.Pow(high/low, d.Float64()) }

// cores is an app whose mean load fills 1.2 to 6 pods.
func cores(n float64) family {
	return family{fmt.Sprintf("--cores %.0f", n), func(d dice, _ float64) app {
		rate := d.between(4, 25)
		return app{rate, traffic.Constant(d.between(1.2, 6) * n / rate), fmt.Sprintf("--cores %.0f", n)}
	}}
}

// backend is an app whose busiest time fills its backend from low to high times.
func backend(name string, low, high float64) family {
	return family{name, func(d dice, peak float64) app {
		rate, limit := d.between(4, 25), d.between(2, 50)
		return app{rate, traffic.Constant(d.between(low, high) * limit / (rate * peak)), fmt.Sprintf("--backend-limit %.1f", limit)}
	}}
}

var (
	slowingApps = []family{
		cores(1), cores(2), cores(4), cores(8),
		{"batching", func(d dice, _ float64) app {
			rate, slowdown := d.between(4, 25), d.between(0.05, 0.25)
			return app{rate, traffic.Constant(d.between(1.2, 6) / slowdown / rate), fmt.Sprintf("--slowdown %.1f%%", 100*slowdown)}
		}},
	}
	// blamelessApps are slow, if ever, for a cause that no pod can mend.
	blamelessApps = []family{
		{"never slow", func(d dice, _ float64) app {
			return app{rate: d.between(1, 25), service: traffic.Constant(d.between(0.05, 30))}
		}},
		{"a backend that stalls", func(d dice, _ float64) app {
			service, from := d.between(0.05, 1), settleTime.Seconds()+d.between(30, 900)
			return app{rate: d.between(4, 25), service: traffic.During(from, from+d.between(15, 600), service*d.between(4, 100), service)}
		}},
		backend("a backend that is nearly full", 0.85, 0.99),
		backend("a backend that is over full", 1.02, 2),
	}
)

// course is how a rate changes, as a multiple of its mean.
type course struct {
	name string
	draw func(dice) (shape traffic.Curve, peak float64)
}

var courses = []course{
	{"steady", func(dice) (traffic.Curve, float64) { return traffic.Constant(1), 1 }},
	{"waves", func(d dice) (traffic.Curve, float64) {
		swing, period := d.between(0.3, 0.7), d.between(360, 1500)
		return func(t float64) float64 { return 1 + swing*math.Sin(2*math.Pi*t/period) }, 1 + swing
	}},
	{"steps", func(d dice) (traffic.Curve, float64) {
		each, levels := d.between(240, 600), []float64{1, d.between(0.5, 1), d.between(1, 2), d.between(0.5, 2)}
		return func(t float64) float64 { return levels[int(t/each)%len(levels)] }, max(levels[2], levels[3])
	}},
}

// cases returns a seed's cases of the family with an index.
func (f *family) cases(seed uint64, index int, impatient bool) (rows []row) {
	for course := range courses {
		for start := range familyStarts {
			r := f.row(seed, index, course, start, familyLength, impatient)
			r.Flags = append(r.Flags, "--warm-up", settleTime.String(), "--for", familyLength.String())
			rows = append(rows, r)
		}
	}
	return rows
}

// row draws one, on a course and a start time with those indexes. With impatient set, callers give up after 10 to 30 times an answer's time.
func (f *family) row(seed uint64, index, course, start int, length time.Duration, impatient bool) row {
	d := dice{traffic.NewRandom(seed, uint64((index*len(courses)+course)*len(familyStarts)+start))} //nolint:gosec // Indexes are small.
	shape, peak := courses[course].draw(d)
	a, slots, spread, patience := f.draw(d, peak), int32(100*d.IntN(2)), d.between(0.1, 0.9), d.between(10, 30) //nolint:gosec // 0 or 100.
	if impatient {
		a.flags += fmt.Sprintf(" --client-timeout %.0fs", max(2, patience*a.service(0)))
	}
	trace := traffic.Poisson(d.Rand, length, func(t float64) float64 { return a.rate * shape(t) }, a.service, spread)
	return row{
		name: fmt.Sprintf("%s, %s; seed %d, concurrency %d, start %v, %.1f a second of %.2f s %s",
			f.name, courses[course].name, seed, slots, familyStarts[start], a.rate, a.service(0), a.flags),
		Case: offline.Case{Trace: traffic.Merge(trace), Slots: slots, StartTime: familyStarts[start], Flags: append(strings.Fields(a.flags), "--pods", "1")},
	}
}
