package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"strconv"

	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// score sums up cases.
type score struct {
	cases   int
	logCost float64
	losses  []string
	// wins is the cases that are losses for the KPA, by the same rule.
	wins         int
	ours, theirs standing
}

// standing is what the callers of one class met.
type standing struct {
	// stretches has each case's mean latency over that of idle pods, and lost the sum of their shares of lost callers.
	stretches []float64
	lost      float64
}

func (s *standing) add(f *traffic.Figures, idleLatency float64) {
	s.stretches = append(s.stretches, f.LatencySeconds.Mean/idleLatency)
	s.lost += float64(f.Lost()) / float64(f.Requests)
}

func (s *standing) stretch(percentile int) float64 {
	slices.Sort(s.stretches)
	return s.stretches[(len(s.stretches)-1)*percentile/100]
}

// cost is the geometric mean of Headroom's pod-seconds over the KPA's.
func (s *score) cost() float64 { return math.Exp(s.logCost / float64(s.cases)) }

// play adds the case to each of the scores.
func (c *sweepCase) play(ctx context.Context, scores ...*score) error {
	ours, theirs, err := c.Simulate(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", c.name, err)
	}
	idle := c.Trace.IdleLatency(traffic.WarmUp, traffic.Length)
	loss, win := ours.LossAgainst(&theirs.Figures), theirs.LossAgainst(&ours.Figures)
	if c.world.slows {
		loss, win = ours.SlowedLossAgainst(&theirs.Figures, idle), theirs.SlowedLossAgainst(&ours.Figures, idle)
	}
	for _, s := range scores {
		s.cases++
		s.logCost += math.Log(max(ours.PodSeconds, 1) / max(theirs.PodSeconds, 1))
		if loss != "" {
			s.losses = append(s.losses, c.name+": "+loss)
		}
		if win != "" {
			s.wins++
		}
		if idle > 0 {
			s.ours.add(&ours.Figures, idle)
			s.theirs.add(&theirs.Figures, idle)
		}
	}
	return nil
}

func (s *score) print(name string) {
	printRow(name, strconv.Itoa(s.cases), strconv.Itoa(len(s.losses)), fmt.Sprintf("%.2f", s.cost()))
}

func (s *score) printBoth(name string) {
	stretches := func(percentile int) string {
		return fmt.Sprintf("%.2f / %.2f", s.ours.stretch(percentile), s.theirs.stretch(percentile))
	}
	percent := 100 / float64(len(s.ours.stretches))
	printRow(name, strconv.Itoa(s.cases), fmt.Sprintf("%.2f", s.cost()), fmt.Sprintf("%d / %d", len(s.losses), s.wins),
		stretches(50), stretches(90), fmt.Sprintf("%.1f / %.1f%%", s.ours.lost*percent, s.theirs.lost*percent))
}

func printSweep(firstSeed, seeds uint64) {
	byWorld := map[string]*score{}
	worlds := slices.Concat(simpleWorlds, hardWorlds)
	for _, w := range worlds {
		byWorld[w.name] = &score{}
	}
	simple := sweep("The sweep", simpleWorlds, firstSeed, seeds, byWorld)
	hard := sweep("Slowing apps and retries", hardWorlds, firstSeed, seeds, byWorld)
	printHeading("Headroom / the KPA", "World", "Cases", "Pod-seconds", "Losses", "Stretch, median", "Stretch, p90", "Callers lost")
	for _, w := range worlds {
		byWorld[w.name].printBoth(w.name)
	}
	fmt.Println()
	for _, loss := range slices.Concat(simple.losses, hard.losses) {
		fmt.Println("-", loss)
	}
}

// sweep prints a row for each kind of traffic, and adds each case to its world's score.
func sweep(title string, worlds []world, firstSeed, seeds uint64, byWorld map[string]*score) (all score) {
	printHeading(title, "Traffic", "Cases", "Losses", "Pod-seconds")
	for kind := range traffic.Kinds {
		var s score
		for seed := firstSeed; seed < firstSeed+seeds; seed++ {
			for _, c := range sweepCases(seed, kind, worlds) {
				if err := c.play(context.Background(), &s, &all, byWorld[c.world.name]); err != nil {
					log.Fatal(err)
				}
			}
		}
		s.print(traffic.Kinds[kind].Name)
	}
	all.print("All")
	return all
}
