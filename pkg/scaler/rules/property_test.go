package rules

import (
	"flag"
	"math"
	"math/big"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "500")
	os.Exit(m.Run())
}

func someSeconds(t *rapid.T, label string, least, most int32) time.Duration {
	return seconds(rapid.Int32Range(least, most).Draw(t, label))
}

func someVelocity(t *rapid.T) Velocity {
	v := Velocity{Smallest: rapid.Bool().Draw(t, "min"), Disabled: rapid.IntRange(0, 9).Draw(t, "disabled") == 9}
	for range rapid.IntRange(1, 3).Draw(t, "rules") {
		v.Rules = append(v.Rules, Rule{rapid.Int32Range(1, 100).Draw(t, "amount"), rapid.Bool().Draw(t, "percent"), someSeconds(t, "period", 1, 40)})
	}
	return v
}

func somePolicy(t *rapid.T) Policy {
	small := func(label string) int32 { return max(0, rapid.Int32Range(-10, 20).Draw(t, label)) }
	p := Policy{
		Min: small("min"), Max: small("max"), Limit: small("limit"), Initial: small("initial"), Activation: small("activation"),
		Buffer:  Buffer{Pods: small("buffer"), Percent: 5 * small("buffer%")},
		UpDelay: seconds(small("up delay")), DownDelay: seconds(small("down delay")),
		UpRate: 1000, DownRate: 2,
	}
	if rapid.Bool().Draw(t, "velocities") {
		p.Up, p.Down = someVelocity(t), someVelocity(t)
	}
	if rapid.Bool().Draw(t, "range") {
		p.Range = someRange(t)
	}
	return p
}

func someRange(t *rapid.T) Range {
	low := rapid.IntRange(0, 98).Draw(t, "low")
	high := rapid.IntRange(low+1, 100).Draw(t, "high")
	return Range{Low: float64(low) / 100, High: float64(high) / 100, Aim: float64(rapid.IntRange(max(low, 1), high).Draw(t, "aim")) / 100}
}

func someDemand(t *rapid.T) demand.Estimate {
	newest, mean := max(0, rapid.Int32Range(-20, 60).Draw(t, "newest")), max(0, rapid.Int32Range(-20, 60).Draw(t, "mean"))
	return demand.Estimate{Newest: float64(newest), Mean: float64(mean), Need: newest, Peak: newest, Pods: max(newest, mean), Present: newest}
}

// naive keeps every second of the past, and works in big rationals.
type naive struct {
	// counts and wants have one entry a second: what was asked for, and wanted, at its end.
	counts, wants []int32
}

func (n *naive) ago(list []int32, d time.Duration) []int32 {
	return list[max(0, len(list)-int(d/time.Second)):]
}

func (n *naive) limit(v Velocity, sign int64) int64 {
	if v.Disabled {
		return int64(n.counts[len(n.counts)-1])
	}
	var limits []int64
	for _, r := range v.Rules {
		from := int64(n.ago(n.counts, r.Period)[0])
		change := big.NewRat(int64(r.Amount), 1)
		if r.Percent {
			change.Mul(change, big.NewRat(from, 100))
		}
		whole := new(big.Int).Quo(change.Num(), change.Denom()).Int64()
		if !change.IsInt() {
			whole++
		}
		limits = append(limits, from+sign*whole)
	}
	if v.Smallest == (sign > 0) {
		return slices.Min(limits)
	}
	return slices.Max(limits)
}

func (n *naive) decide(p *Policy, want int32) int32 {
	current := n.counts[len(n.counts)-1]
	low := slices.Min(append(slices.Clone(n.ago(n.wants, p.UpDelay)), want))
	high := slices.Max(append(slices.Clone(n.ago(n.wants, p.DownDelay)), want))
	next := int64(min(max(current, low), high))
	if next > int64(current) {
		next = min(next, max(int64(current), n.limit(p.Up, 1)))
	} else {
		next = max(next, min(int64(current), n.limit(p.Down, -1)))
	}
	if current == 0 && want > 0 {
		next = max(next, 1)
	}
	n.counts, n.wants = append(n.counts, int32(next)), append(n.wants, want)
	return int32(next)
}

func TestDelaysAndVelocityMatchANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := Policy{Up: someVelocity(t), Down: someVelocity(t), UpDelay: someSeconds(t, "up", 0, 10), DownDelay: someSeconds(t, "down", 0, 10)}
		current := rapid.Int32Range(0, 100).Draw(t, "found")
		h, model := NewHistory(&p, current), naive{counts: []int32{current}, wants: []int32{current}}
		var now time.Duration
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			want := max(0, rapid.Int32Range(-50, 300).Draw(t, "want"))
			for range rapid.IntRange(1, 25).Draw(t, "seconds") {
				now += time.Second
				expected := model.decide(&p, want)
				got := Decide(now, &p, &h, &Input{Demand: steady(want), Current: current}).Desired
				if got != expected {
					t.Fatalf("at %v, from %d wanting %d: got %d, the model %d", now, current, want, got, expected)
				}
				if got != current {
					h.Moved(now, &p, current)
					current = got
				}
			}
		}
	})
}

// run feeds random inputs to a random policy, and checks each decision.
func run(t *rapid.T, check func(now time.Duration, p *Policy, h *History, in *Input, d Decision)) {
	p := somePolicy(t)
	current := rapid.Int32Range(0, 40).Draw(t, "found")
	h := NewHistory(&p, current)
	var now time.Duration
	for range rapid.IntRange(1, 40).Draw(t, "steps") {
		now += time.Duration(rapid.IntRange(0, 8000).Draw(t, "ms")) * time.Millisecond
		rare := func(label string) bool { return rapid.IntRange(0, 5).Draw(t, label) == 5 }
		in := Input{Demand: someDemand(t), Capacity: 1, Current: current, MissingData: rare("missing data"), LongUnheard: rare("long unheard"), Retired: rare("retired"), Initialized: !rare("new")}
		d := Decide(now, &p, &h, &in)
		check(now, &p, &h, &in, d)
		if d.Desired != current {
			h.Moved(now, &p, current)
			current = d.Desired
		}
	}
}

func TestWhatAlwaysHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run(t, func(_ time.Duration, p *Policy, _ *History, in *Input, d Decision) {
			ceiling := int32(math.MaxInt32)
			for _, c := range []int32{p.Max, p.Limit} {
				if c > 0 {
					ceiling = min(ceiling, c)
				}
			}
			atLeast := func(pods int32) bool { return d.Desired >= min(pods, ceiling) }
			routed, demanded := !in.Retired, in.Demand.Pods > 0
			for rule, holds := range map[string]bool{
				"a ceiling beats everything":           d.Desired <= ceiling,
				"min-scale applies at once":            !routed || atLeast(p.Min),
				"initial-scale holds until ready":      !routed || in.Initialized || atLeast(p.Initial),
				"waking grants a pod at once":          in.Current > 0 || !demanded || atLeast(1),
				"activation-scale holds under demand":  !routed || !demanded || atLeast(p.Activation),
				"missing data never lowers the count":  !in.MissingData || atLeast(in.Current),
				"unheard activators keep a pod":        !routed || !in.LongUnheard || atLeast(1),
				"the newest need is never given up":    atLeast(min(in.Current, in.Demand.Need)),
				"an unrouted Revision keeps no spares": routed || in.MissingData || d.Desired <= in.Demand.Pods,
				"no pod is added for load that's gone": in.Demand.Newest > 0 || d.Desired <= max(in.Current, d.Floor.Pods, p.Buffer.Pods, 1),
				"a conflict is reported":               !routed || p.Min <= ceiling || d.Conflict(),
				"a reason is always named":             d.Reason != "",
				"demand decides only its own count":    d.Reason != ByDemand || d.Desired == d.Demand,
			} {
				if !holds {
					t.Fatalf("broken: %s\npolicy %+v\ninput %+v\ndecision %+v", rule, *p, *in, d)
				}
			}
		})
	})
}

func TestDecidingOftenGainsNoSpeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := Policy{Up: someVelocity(t), Down: someVelocity(t)}
		current, want := rapid.Int32Range(1, 500).Draw(t, "found"), rapid.Int32Range(1, 500).Draw(t, "want")
		h := NewHistory(&p, current)
		first := Decide(0, &p, &h, &Input{Demand: steady(want), Current: current}).Desired
		h.Moved(0, &p, current)
		for now := time.Duration(0); now < time.Second; now += 50 * time.Millisecond {
			if got := Decide(now, &p, &h, &Input{Demand: steady(want), Current: first}).Desired; got != first {
				t.Fatalf("%d became %d within the shortest period", first, got)
			}
		}
	})
}

func TestACompactHistoryAllowsNothingMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run(t, func(now time.Duration, p *Policy, h *History, in *Input, d Decision) {
			const most = 2
			whole, small := h.Compact(math.MaxInt), h.Compact(most)
			if n := max(len(small.Moves), len(small.Highs.Past), len(small.Lows.Past)); n > most {
				t.Fatalf("a list has %d entries", n)
			}
			now += someSeconds(t, "later", 0, 20)
			next := Input{Demand: someDemand(t), Capacity: 1, Current: in.Current, Initialized: true}
			exact, got := Decide(now, p, &whole, &next).Desired, Decide(now, p, &small, &next).Desired
			if got < min(exact, in.Current) || got > max(exact, in.Current) {
				t.Fatalf("from %d, the whole history allows %d and the compact one %d (before: %+v)", in.Current, exact, got, d)
			}
		})
	})
}

func TestARangeSettlesOnTheSafeSide(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, capacity := someRange(t), float64(rapid.IntRange(1, 100).Draw(t, "capacity"))
		level := float64(rapid.IntRange(1, 5000).Draw(t, "load"))
		need := demand.Pods(level, capacity)
		in := Input{Capacity: capacity, Demand: demand.Estimate{Newest: level, Mean: level, Need: need, Peak: need, Pods: need}}
		first := r.apply(rapid.Int32Range(0, 500).Draw(t, "previous"), &in)
		if second := r.apply(first, &in); second != first {
			t.Fatalf("%d was followed by %d", first, second)
		}
		if use := level / capacity / float64(first); use > r.High+1e-6 {
			t.Fatalf("%d pods are %v used, above %v", first, use, r.High)
		}
	})
}

func TestRemovingABufferUndoesAddingIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := Buffer{Pods: rapid.Int32Range(0, 50).Draw(t, "pods"), Percent: rapid.Int32Range(0, 1000).Draw(t, "percent")}
		if wanted := rapid.Int32Range(0, 1e6).Draw(t, "demand"); b.Remove(b.Add(wanted)) != wanted {
			t.Fatalf("%d came back as %d", wanted, b.Remove(b.Add(wanted)))
		}
	})
}

func TestArithmeticSaturates(t *testing.T) {
	huge := Velocity{Rules: []Rule{{Amount: math.MaxInt32, Percent: true, Period: time.Minute}}}
	p := Policy{Buffer: Buffer{Pods: math.MaxInt32, Percent: math.MaxInt32}, Up: huge, Down: huge}
	h := NewHistory(&p, math.MaxInt32-1)
	if got := Decide(0, &p, &h, &Input{Demand: steady(math.MaxInt32), Current: math.MaxInt32 - 1}); got.Desired != math.MaxInt32 {
		t.Errorf("desired = %d, want the highest count", got.Desired)
	}
}

// busyDecision returns a function that makes one decision with every rule in play.
func busyDecision() func() {
	v := Velocity{Rules: []Rule{{4, false, time.Minute}, {10, true, time.Minute}}}
	p := Policy{Min: 1, Max: 90, Range: Range{0.3, 0.75, 0.5}, Buffer: Buffer{Pods: 2, Percent: 20}, UpDelay: 5 * time.Second, DownDelay: time.Minute, Up: v, Down: v}
	h, in := NewHistory(&p, 10), Input{Capacity: 1, Current: 10, Initialized: true}
	var now time.Duration
	return func() {
		now += time.Second
		in.Demand = steady(int32(now / time.Second % 200 / 5))
		if d := Decide(now, &p, &h, &in); d.Desired != in.Current {
			h.Moved(now, &p, in.Current)
			in.Current = d.Desired
		}
	}
}

func TestADecisionDoesNotAllocate(t *testing.T) {
	decide := busyDecision()
	if n := testing.AllocsPerRun(5, func() {
		for range 1000 {
			decide()
		}
	}); n != 0 {
		t.Errorf("1,000 decisions made %v allocations", n)
	}
}

func BenchmarkDecide(b *testing.B) {
	decide := busyDecision()
	b.ReportAllocs()
	for b.Loop() {
		decide()
	}
}
