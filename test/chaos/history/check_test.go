package history

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func seconds(from, to int) Span {
	return Span{time.Duration(from) * time.Second, time.Duration(to) * time.Second}
}

// counts takes pairs of second and replicas.
func counts(pairs ...int) []Count {
	var all []Count
	for ; len(pairs) > 0; pairs = pairs[2:] {
		all = append(all, Count{seconds(pairs[0], pairs[0]), pairs[1]})
	}
	return all
}

func only(pairs ...int) []Revision { return []Revision{{Counts: counts(pairs...)}} }

// sound has five callers from 10 s to 60 s, the relays paused from 100 s to 120 s, the API server away at 200 s
// and the activators hung at 270 s.
func sound() *History {
	noReports := seconds(101, 119)
	return &History{
		Services: []Service{{
			Name: "shop", Min: 1, Max: 6, Capacity: 1, Rest: 1, Served: 100,
			Up:        Rule{Pods: 2, Period: 20 * time.Second},
			Down:      Rule{Percent: 50, Period: 10 * time.Second},
			Revisions: only(0, 1, 10, 3, 30, 5, 70, 2, 80, 1),
			Levels:    []Level{{10 * time.Second, 5}, {60 * time.Second, 0}},
		}},
		Faults: []Fault{
			{Span: seconds(100, 120), Name: "pause both relays", Harm: NoRelay, NoReports: &noReports},
			{Span: seconds(200, 210), Name: "stop the API server", Harm: AnyRequest},
			{Span: seconds(270, 280), Name: "hang the activators", Harm: ProxiedRequest},
		},
		Writes: []Write{{310 * time.Second, "deployments/shop"}},
		Calm:   300 * time.Second, End: 400 * time.Second, Quiet: time.Minute,
	}
}

func TestCheck(t *testing.T) {
	type change func(*History, *Service)
	asks := func(pairs ...int) change {
		return func(_ *History, s *Service) { s.Revisions = only(pairs...) }
	}
	activated := func(pairs ...int) change {
		return func(_ *History, s *Service) {
			s.Min, s.Rest, s.Activation, s.Revisions = 0, 0, 3, only(pairs...)
		}
	}
	loses := func(from, to int) change {
		return func(_ *History, s *Service) { s.Lost = []Loss{{seconds(from, to), "503"}} }
	}
	dialsInVain := func(kpa bool) change {
		return func(_ *History, s *Service) {
			s.KPA, s.Lost = kpa, []Loss{{seconds(275, 300), "502: connect: no route to host"}}
		}
	}
	crowded := func(pairs ...int) change {
		return func(h *History, s *Service) {
			s.Levels, s.Ready = append(s.Levels, Level{h.Calm, 9}), counts(pairs...)
		}
	}
	restarted := func(at ...time.Duration) change {
		return func(h *History, _ *Service) { h.Restarts = at }
	}
	restartedAfterEach := func(harm Harm) change {
		return func(h *History, _ *Service) {
			h.Faults = []Fault{{Span: seconds(10, 11), Harm: harm}, {Span: seconds(50, 51), Harm: harm}}
			h.Restarts = []time.Duration{20 * time.Second, 60 * time.Second}
		}
	}
	// The deploy is at 35 s, and the traffic moves at 45 s.
	leaves, takesOver := counts(0, 1, 10, 3, 30, 5, 48, 0), counts(35, 1, 36, 5, 70, 2, 80, 1)
	deploy := func(old, next []Count) change {
		return func(_ *History, s *Service) {
			s.Revisions = []Revision{{Counts: old, Replaced: 45 * time.Second}, {Counts: next}}
		}
	}
	own := func(also change) change {
		return func(h *History, s *Service) {
			h.Own, h.Faults = true, h.Faults[:1]
			also(h, s)
		}
	}
	tests := []struct {
		name   string
		change change
		want   []Property
	}{
		{"a sound run", func(*History, *Service) {}, nil},

		{"above max-scale", func(_ *History, s *Service) { s.Max = 4 }, []Property{Bounds}},
		{"below min-scale", asks(0, 1, 70, 0, 90, 1), []Property{Bounds}},
		{"a KPA Service out of bounds", func(h *History, _ *Service) {
			h.Services = append(h.Services, Service{KPA: true, Max: 2, Served: 1, Revisions: only(0, 3)})
		}, []Property{Bounds}},

		{"one step too large", asks(0, 1, 10, 4, 70, 2, 80, 1), []Property{Velocity}},
		{"spent velocity forgotten", asks(0, 1, 10, 3, 28, 5, 70, 2, 80, 1), []Property{Velocity}},
		{"down too far", asks(0, 1, 10, 3, 30, 5, 70, 1), []Property{Velocity}},
		{"down too soon", asks(0, 1, 10, 3, 30, 5, 70, 2, 78, 1), []Property{Velocity}},
		{"net change is what counts", asks(0, 3, 70, 1, 72, 5, 130, 2, 140, 1), nil},
		{"a time that is not known exactly", func(_ *History, s *Service) { s.Revisions[0].Counts[2].Span = seconds(28, 30) }, nil},
		{"to activation-scale and from it to zero", activated(0, 0, 10, 3, 70, 0), nil},
		{"past activation-scale on waking", activated(0, 0, 10, 4, 70, 3, 90, 0), []Property{Velocity}},
		{"to zero from above activation-scale", activated(0, 0, 10, 3, 30, 5, 70, 0), []Property{Velocity}},
		{"an exempt move is spent", activated(0, 0, 10, 3, 15, 4, 70, 3, 90, 0), []Property{Velocity}},

		{"down with reports cut off", asks(0, 1, 10, 3, 30, 5, 70, 2, 110, 1), []Property{FreshData}},
		{"down on the last fresh report", asks(0, 1, 10, 3, 30, 5, 70, 2, 103, 1), nil},
		{"up with reports cut off", asks(0, 1, 110, 2, 130, 1), nil},
		{"down under load", asks(0, 1, 10, 3, 30, 5, 50, 4, 70, 2, 80, 1), []Property{FreshData}},
		{"down as load begins", asks(0, 2, 12, 1, 40, 3, 70, 1), nil},

		{"down while the callers are turned away", func(_ *History, s *Service) {
			s.Lost = []Loss{{seconds(272, 272), "503"}}
			s.Levels = []Level{{0, 2}, {290 * time.Second, 0}}
			s.Revisions = only(0, 1, 10, 2, 275, 1)
		}, nil},

		{"lost in a fault of ours", loses(105, 106), []Property{Requests}},
		{"lost with no fault", loses(50, 51), []Property{Requests}},
		{"lost just after the API server", loses(211, 220), nil},
		{"lost long after the API server", loses(205, 260), []Property{Requests}},
		{"late in a fault of ours", func(_ *History, s *Service) { s.Late = []Span{seconds(105, 170)} }, []Property{Requests}},
		{"late after the API server", func(_ *History, s *Service) { s.Late = []Span{seconds(205, 280)} }, nil},

		{"lost with the activators", loses(271, 272), nil},
		{"lost with the activators, which it does not use", func(h *History, s *Service) {
			loses(271, 272)(h, s)
			s.Direct = true
		}, []Property{Requests}},

		{"sent to a pod of ours that went while the activators hung", dialsInVain(false), []Property{Requests}},
		{"sent to a pod that the KPA removed meanwhile", func(h *History, s *Service) {
			other := *s
			dialsInVain(true)(h, &other)
			h.Services = append(h.Services, other)
		}, nil},

		{"a crowd gets max-scale pods", crowded(0, 1, 320, 6), nil},
		{"a crowd gets them late", crowded(0, 1, 395, 6), []Property{Recovery}},
		{"a crowd gets too few", crowded(0, 1, 320, 5), []Property{Recovery}},
		{"a crowd loses them again", crowded(0, 1, 320, 6, 330, 5), []Property{Recovery}},
		{"a sleeper left awake", func(_ *History, s *Service) { s.Min, s.Rest = 0, 0 }, []Property{Idle}},

		{"a deploy", deploy(leaves, takesOver), nil},
		{"a replaced Revision left awake", deploy(counts(0, 1, 10, 3, 30, 5, 48, 1), takesOver), []Property{Quiet}},
		{"a successor above max-scale", deploy(leaves, counts(35, 1, 36, 7, 70, 3, 80, 1)), []Property{Bounds}},
		{"a successor below min-scale", deploy(leaves, counts(35, 1, 36, 0, 37, 5, 70, 2, 80, 1)), []Property{Bounds}},
		{"a successor down too far", deploy(leaves, counts(35, 1, 36, 5, 70, 1)), []Property{Velocity}},
		{"a successor down under its load", deploy(leaves, counts(35, 1, 36, 5, 55, 4, 70, 2, 80, 1)), []Property{FreshData}},
		{"a successor up too far after the handover", deploy(leaves, counts(35, 1, 36, 5, 70, 2, 80, 1, 130, 4, 150, 2, 160, 1)), []Property{Velocity}},
		{"a successor up further than it inherits", func(h *History, s *Service) {
			deploy(counts(0, 1, 10, 2, 48, 0), takesOver)(h, s)
			s.Levels[0].Callers = 2
		}, []Property{Velocity}},
		{"a predecessor up too far", deploy(counts(0, 1, 10, 5, 48, 0), takesOver), []Property{Velocity}},
		{"a predecessor gone before its traffic", deploy(counts(0, 1, 10, 3, 30, 5, 44, 0), takesOver), []Property{Bounds, Velocity, FreshData}},

		{"own faults", own(func(*History, *Service) {}), nil},
		{"own faults, and one request lost", own(loses(105, 106)), []Property{Requests}},
		{"own faults, and one late", own(func(_ *History, s *Service) { s.Late = []Span{seconds(105, 170)} }), []Property{Requests}},
		{"own faults, and one of the KPA's lost", own(func(h *History, _ *Service) {
			h.Services = append(h.Services, Service{KPA: true, Served: 1, Revisions: only(0, 1), Lost: []Loss{{seconds(105, 106), "no route to host"}}})
		}), []Property{Requests}},
		{"own faults, and a successor too fast", own(deploy(leaves, counts(35, 1, 36, 5, 70, 1))), []Property{Velocity}},
		{"faults of others excuse nothing in a run of our own", func(h *History, s *Service) {
			loses(271, 272)(h, s)
			h.Own = true
		}, []Property{Evidence, Evidence, Requests}},

		{"a restart after losing the relays", restarted(130 * time.Second), nil},
		{"a restart before any fault", restarted(90 * time.Second), []Property{Restarts}},
		{"a restart for a hung activator", restarted(310 * time.Second), []Property{Restarts}},
		{"two restarts for one fault", restarted(130*time.Second, 150*time.Second), []Property{Restarts}},
		{"a restart for each loss of the relays", restartedAfterEach(NoRelay), nil},
		{"a restart for each revert", restartedAfterEach(Revert), []Property{Restarts}},

		{"a write in the quiet", func(h *History, _ *Service) { h.Writes[0].At = 350 * time.Second }, []Property{Quiet}},
		{"quiet at the wrong count", asks(0, 1, 10, 3, 70, 2), []Property{Quiet}},

		{"no quiet recorded", func(h *History, _ *Service) { h.Calm = 390 * time.Second }, []Property{Evidence}},
		{"no fault", func(h *History, _ *Service) { h.Faults = nil }, []Property{Evidence}},
		{"no move", asks(0, 1), []Property{Evidence}},
		{"no request", func(_ *History, s *Service) { s.Served = 0 }, []Property{Evidence}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			h := sound()
			test.change(h, &h.Services[0])
			violations := Check(h)
			var got []Property
			for _, v := range violations {
				got = append(got, v.Property)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("violations %v (-want +got):\n%s", violations, diff)
			}
		})
	}
}

func TestTheSummaryGivesTheShareThatWasExcused(t *testing.T) {
	tests := []struct {
		name string
		own  bool
		more []Fault
		want string
	}{
		{"each fault and its aftermath", false, nil, "excused for 12% of the run: 50s of 6m40s"},
		{"overlaps count once", false, []Fault{{Span: seconds(190, 205), Harm: ProxiedRequest}, {Span: seconds(201, 202), Harm: AnyRequest}}, "15% of the run: 1m0s of"},
		{"nothing after the end counts", false, []Fault{{Span: seconds(390, 395), Harm: AnyRequest}}, "15% of the run: 1m0s of"},
		{"own faults", true, nil, "excused for 0% of the run: 0s of"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			h := sound()
			h.Own, h.Faults = test.own, append(h.Faults, test.more...)
			if got := h.Summary(); !strings.Contains(got, test.want) {
				t.Errorf("the summary lacks %q:\n%s", test.want, got)
			}
		})
	}
}
