package report

import (
	"fmt"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// mixed is the autoscaler of a run whose Services have different ones.
const mixed = "mixed"

// Join gives the Services their results, which has one for each run, and returns the Simulation of them all.
func Join(services []Simulation, results []*sim.Result) *Simulation {
	if len(services) == 1 {
		for i, result := range results {
			services[0].Runs[i].Result = result
		}
		return &services[0]
	}
	all := &Simulation{Service: display.Count(len(services), "Service"), Start: services[0].Start, Services: services}
	for i, result := range results {
		first := &services[0].Runs[i]
		sum := Run{Autoscaler: first.Autoscaler, Name: first.Name, Scenario: first.Scenario, Costing: Costing{Price: first.Price}, Result: result}
		for j := range services {
			part := &services[j].Runs[i]
			if part.Result = result.Services[j]; part.Autoscaler != sum.Autoscaler {
				sum.Autoscaler = mixed
			}
			if part.PodSeconds > 0 {
				sum.GPUs += part.GPUs * part.PodSeconds / result.PodSeconds
			}
		}
		all.Runs = append(all.Runs, sum)
	}
	return all
}

// each is the Simulation of each Service.
func (s *Simulation) each() []Simulation {
	if s.Services == nil {
		return []Simulation{*s}
	}
	return s.Services
}

// section is one table.
type section struct {
	Headline string
	Summary  [][]string
	of       *Simulation
}

// sections is the whole and then, if there are several, each Service.
func (s *Simulation) sections() []section {
	all := []section{{s.headline(), s.summary(), s}}
	for i := range s.Services {
		part := &s.Services[i]
		all = append(all, section{display.Printable(part.Service) + ": " + part.headline(), part.summary(), part})
	}
	return all
}

// Warnings names each Revision that missed its progress deadline.
func (s *Simulation) Warnings() (warnings []string) {
	for _, service := range s.each() {
		for _, run := range service.Runs {
			for i := range run.Revisions {
				if r := &run.Revisions[i]; r.Late() {
					warnings = append(warnings, fmt.Sprintf("%s: Serving failed %s at %v, because no more of its pods became ready within its progress deadline of %v",
						run.heading(), display.Printable(r.Name), r.MissedAt.Round(time.Second), run.Scenario.Deadline))
				}
			}
		}
	}
	return warnings
}
