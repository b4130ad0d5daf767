package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

func printPrewarm(firstSeed, seeds uint64) {
	if *functions != "" {
		printFunctions(readFunctions(*functions, firstSeed))
	}
	printTimers(firstSeed, seeds)
	printRushes(firstSeed, seeds)
	printIrregular(firstSeed, seeds)
}

// readFunctions puts a timer's lone call 5 to 7 s into its minute, and any other at random.
func readFunctions(path string, seed uint64) map[string]*sparse {
	text, err := os.ReadFile(path) //nolint:gosec // The user names it.
	if err != nil {
		log.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(rows) < 2 || len(rows[0]) != 4 {
		log.Fatalf("%s: want a heading, and rows of function, trigger, minute and calls: %v", path, err)
	}
	all, d := map[string]*sparse{}, dice{traffic.NewRandom(seed, 0)}
	for _, row := range rows[1:] {
		minute, badMinute := strconv.Atoi(row[2])
		calls, badCalls := strconv.Atoi(row[3])
		if badMinute != nil || badCalls != nil {
			log.Fatalf("%s: %q: the minute and the calls are whole numbers", path, row)
		}
		if all[row[0]] == nil {
			all[row[0]] = &sparse{start: functionStart, length: day}
		}
		for range calls {
			second := 60 * d.Float64()
			if row[1] == "timer" && calls == 1 {
				second = 5 + 2*d.Float64()
			}
			at := time.Duration(minute)*time.Minute + time.Duration(second*float64(time.Second))
			all[row[0]].requests = append(all[row[0]].requests, traffic.Request{Arrival: at, Duration: callTime})
		}
	}
	return all
}

func printFunctions(all map[string]*sparse) {
	var warmed, plain, kept sim.Result
	add := func(sum, r *sim.Result) {
		sum.ColdStarts, sum.PodSeconds = sum.ColdStarts+r.ColdStarts, sum.PodSeconds+r.PodSeconds
	}
	var unhelped int
	var worst float64
	for _, name := range slices.Sorted(maps.Keys(all)) {
		with, without := all[name].compare()
		add(&warmed, with)
		add(&plain, without)
		// The window and the retention period add up to ten minutes.
		add(&kept, all[name].run("scale-to-zero-pod-retention-period", "9m"))
		if 10*with.ColdStarts > 9*without.ColdStarts {
			unhelped, worst = unhelped+1, max(worst, with.PodSeconds/without.PodSeconds)
		}
	}
	printHeading(fmt.Sprintf("A day of %d functions", len(all)), "Setting", "Cold starts", "Pod-hours")
	for _, row := range []struct {
		name string
		*sim.Result
	}{{"The default", &plain}, {"A pod is kept for ten minutes", &kept}, {"`prewarm`", &warmed}} {
		printRow(row.name, strconv.Itoa(row.ColdStarts), fmt.Sprintf("%.0f", row.PodSeconds/3600))
	}
	fmt.Printf("\n%d lose under a tenth of their cold starts, for at most %.2f times their pod time.\n", unhelped, worst)
}

func printTimers(firstSeed, seeds uint64) {
	printHeading("Timers", "Timer", "Cold calls, from the fourth on", "Most pod time, over staying up")
	for _, kind := range []struct {
		name string
		timer
	}{
		{"Alone", timer{}}, {"The third call is missed", timer{missed: 3}}, {"The fourth is missed", timer{missed: 4}}, {"The eighth is missed", timer{missed: 8}},
		{"A stray call in each period", timer{strays: 1}}, {"Five strays in each", timer{strays: 5}},
	} {
		var cold, calls int
		var most float64
		for _, kind.period = range timerPeriods {
			for seed := firstSeed; seed < firstSeed+seeds; seed++ {
				c, n, cost := kind.play(seed)
				cold, calls, most = cold+c, calls+n, max(most, cost)
			}
		}
		printRow(kind.name, fmt.Sprintf("%d of %d", cold, calls), ratio(most, 1))
	}
}

// spreadOf sums up ratios.
type spreadOf struct {
	geomean
	worst float64
}

func (s *spreadOf) add(a, b float64) {
	s.geomean.add(max(a/b, 0.001))
	s.worst = max(s.worst, a/b)
}

func (s *spreadOf) String() string { return fmt.Sprintf("%s (%.2f)", &s.geomean, s.worst) }

func printRushes(firstSeed, seeds uint64) {
	printHeading("Rushes, from the third day: prewarm over the default, and the worst seed", "Rush", "Mean wait", "Pod time")
	for _, kind := range []struct {
		name string
		days int
		at   func(int) (time.Duration, bool)
	}{{"Daily, for a week", 7, daily}, {"On weekdays, for four weeks", 28, weekdays}} {
		var wait, cost spreadOf
		for seed := firstSeed; seed < firstSeed+seeds; seed++ {
			c := newRush(seed, kind.days, kind.at)
			warmed, plain := c.compare()
			wait.add(warmed.Wait.Mean, plain.Wait.Mean)
			cost.add(warmed.PodSeconds, plain.PodSeconds)
		}
		printRow(kind.name, wait.String(), cost.String())
	}
}

func printIrregular(firstSeed, seeds uint64) {
	printHeading("No period: prewarm over the default, and the worst seed", "Traffic", "Cold starts", "Pod time")
	for _, kind := range []irregular{randomCalls, randomRushes, sessions} {
		var cold, cost spreadOf
		for seed := firstSeed; seed < firstSeed+seeds; seed++ {
			warmed, plain := kind.compare(seed)
			cold.add(float64(warmed.ColdStarts), float64(plain.ColdStarts))
			cost.add(warmed.PodSeconds, plain.PodSeconds)
		}
		printRow(kind.name, cold.String(), cost.String())
	}
}
