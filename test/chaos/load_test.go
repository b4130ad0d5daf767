//go:build e2e

package chaos

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/headroom-autoscaler/headroom/test/chaos/history"
	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// workload is a Service and the load on it. Its annotations are made from the settings that the checker is given.
type workload struct {
	history.Service
	// hard makes Capacity the containerConcurrency, so that requests wait for pods.
	hard  bool
	extra []string
	shape func(*callers, dice)
	// crowd is the callers from the calm on. They need more pods, which only a working path of reports can bring.
	crowd int
}

// deployed names the Service whose template is edited.
const deployed = "deployed"

// servingDownRate is max-scale-down-rate's default, which applies where no velocity is set.
var servingDownRate = history.Rule{Percent: 50, Period: 2 * time.Second}

var workloads = []workload{
	{
		// Its requests pass the activator by, so it is known only from scrapes.
		Service: history.Service{Name: "direct", Direct: true, Min: 1, Max: 3, Capacity: 2, Rest: 2, Down: servingDownRate},
		extra:   []string{"target-burst-capacity", "0"},
		shape:   steady(3),
	},
	{
		// It is never scraped, so it is known only from reports.
		Service: history.Service{Name: "banded", Max: 2, Capacity: 4, Rest: 2, Down: servingDownRate},
		extra:   []string{"target-burst-capacity", "-1", "scale-range", "30-75", "target-utilization-percentage", "50"},
		shape:   steady(5),
	},
	{
		// Its periods are longer than a takeover.
		Service: history.Service{
			Name: "paced", Min: 1, Max: 4, Capacity: 1, Rest: 1,
			Up: history.Rule{Pods: 2, Period: 25 * time.Second}, Down: history.Rule{Pods: 2, Period: 15 * time.Second},
		},
		hard:  true,
		shape: bursts(5),
	},
	{
		Service: history.Service{
			Name: "sleepy", Max: 3, Activation: 2, Capacity: 2,
			Up: history.Rule{Pods: 1, Period: 5 * time.Second}, Down: history.Rule{Pods: 1, Period: 3 * time.Second},
		},
		hard:  true,
		extra: []string{"scale-down-delay", "3s", "initial-scale", "0"},
		shape: bursts(6),
	},
	{
		Service: history.Service{Name: "crowded", Max: 2, Capacity: 4, Rest: 2, Down: servingDownRate},
		extra:   []string{"target-burst-capacity", "-1"},
		shape:   steady(1),
		crowd:   7,
	},
	{
		Service: history.Service{
			Name: deployed, Min: 1, Max: 3, Capacity: 2, Rest: 2,
			Up: history.Rule{Pods: 1, Period: 5 * time.Second}, Down: history.Rule{Pods: 1, Period: 5 * time.Second},
		},
		hard:  true,
		shape: swings(6),
		crowd: 3,
	},
	{Service: history.Service{Name: "idle", Max: 1, Capacity: 1}, extra: []string{"initial-scale", "0"}, shape: func(*callers, dice) {}},
	{
		Service: history.Service{Name: "kpa-crowded", KPA: true, Min: 1, Max: 2, Capacity: 4},
		shape:   steady(2),
		crowd:   7,
	},
	{
		Service: history.Service{Name: "kpa-sleepy", KPA: true, Max: 2, Capacity: 2},
		hard:    true,
		extra:   []string{"initial-scale", "0"},
		shape:   bursts(4),
	},
}

func (r *run) createServices() []*rig.Service {
	var services []*rig.Service
	for _, w := range workloads {
		b := r.Service(w.Name).Set("min-scale", strconv.Itoa(w.Min), "max-scale", strconv.Itoa(w.Max),
			"target", strconv.Itoa(w.Capacity), "target-utilization-percentage", "100").Set(w.extra...)
		for key, rule := range map[string]history.Rule{"scale-up-velocity": w.Up, "scale-down-velocity": w.Down} {
			if rule.Pods > 0 {
				b.Set(key, fmt.Sprintf("%d/%s", rule.Pods, rule.Period))
			}
		}
		if w.Activation > 0 {
			b.Set("activation-scale", strconv.Itoa(w.Activation))
		}
		if w.hard {
			b.Concurrency(int64(w.Capacity))
		}
		if w.KPA {
			b.KPA()
		}
		services = append(services, b.Submit())
		r.history.Services = append(r.history.Services, w.Service)
	}
	for _, svc := range services {
		svc.WaitReady()
		svc.Host()
	}
	return services
}

// steady goes on through the quiet at the end.
func steady(n int) func(*callers, dice) {
	return func(c *callers, _ dice) { c.set(n) }
}

// bursts is up to most callers, then fewer, then a silence that is often long enough to reach zero.
func bursts(most int) func(*callers, dice) {
	return func(c *callers, d dice) {
		defer c.set(0)
		for c.run.sleep(d.seconds(0, 4)) {
			peak := most - d.IntN(most/2)
			for _, n := range []int{peak, d.IntN(peak), 0} {
				c.set(n)
				length := d.seconds(6, 18)
				if n == 0 {
					length = d.seconds(5, 35)
				}
				if !c.run.sleep(length) {
					return
				}
			}
		}
	}
}

// swings goes between one caller and most, so that there is a request to lose at every moment.
func swings(most int) func(*callers, dice) {
	return func(c *callers, d dice) {
		for n := most; ; n = most + 1 - n {
			if c.set(n); !c.run.sleep(d.seconds(14, 24)) {
				return
			}
		}
	}
}

const (
	// late is how long a request may take. patience, Serving's default timeout, is how long its caller waits.
	late     = time.Minute
	patience = 5 * time.Minute
)

// callers each send one request after another. One that is dismissed finishes its request.
type callers struct {
	run     *run
	service *rig.Service
	index   int
	dismiss []context.CancelFunc
	running sync.WaitGroup
}

func (c *callers) record(change func(*history.Service)) {
	c.run.record(func(h *history.History) { change(&h.Services[c.index]) })
}

func (c *callers) set(n int) {
	c.record(func(s *history.Service) { s.Levels = append(s.Levels, history.Level{At: c.run.now(), Callers: n}) })
	for len(c.dismiss) < n {
		employed, dismiss := context.WithCancel(c.run.Ctx)
		c.dismiss = append(c.dismiss, dismiss)
		c.running.Go(func() {
			for employed.Err() == nil {
				c.call()
			}
		})
	}
	for _, dismiss := range c.dismiss[n:] {
		dismiss()
	}
	c.dismiss = c.dismiss[:n]
}

func (c *callers) call() {
	ctx, cancel := context.WithTimeout(c.run.Ctx, patience)
	defer cancel()
	sent := c.run.now()
	err := c.service.Open(ctx, "sleep=1s", func(rig.Reply) {})
	c.record(func(s *history.Service) {
		span := history.Span{From: sent, To: c.run.now()}
		if err != nil {
			s.Lost = append(s.Lost, history.Loss{Span: span, Error: err.Error()})
			return
		}
		s.Served++
		if span.To-span.From > late {
			s.Late = append(s.Late, span)
		}
	})
	if err != nil {
		time.Sleep(100 * time.Millisecond) // An outage must not become a busy loop.
	}
}
