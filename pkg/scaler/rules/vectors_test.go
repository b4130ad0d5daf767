package rules

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
)

// vector is one decision of the Horizontal Pod Autoscaler. The file says where each is from.
type vector struct {
	ID                                   string
	Current, Desired, Min, Max, Expected int32
	Up, Down                             *behavior
	UpEvents, DownEvents                 []event
	Recommendations                      []struct{ SecondsAgo, Replicas int32 }
}

type event struct{ SecondsAgo, Change int32 }

type behavior struct {
	Policies      []hpaPolicy
	Select        string
	WindowSeconds int32
}

type hpaPolicy struct {
	Type                 string
	Value, PeriodSeconds int32
}

var (
	hpaDefaultUp   = behavior{Policies: []hpaPolicy{{"pods", 4, 15}, {"percent", 100, 15}}}
	hpaDefaultDown = behavior{Policies: []hpaPolicy{{"percent", 100, 15}}, WindowSeconds: 300}
)

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func (b *behavior) velocity() Velocity {
	v := Velocity{Smallest: b.Select == "min", Disabled: b.Select == "disabled"}
	for _, p := range b.Policies {
		v.Rules = append(v.Rules, Rule{Amount: p.Value, Percent: p.Type == "percent", Period: seconds(p.PeriodSeconds)})
	}
	return v
}

// history replays the vector's past, which ends at time 0.
func (v *vector) history(p *Policy) History {
	events, count := slices.Clone(v.UpEvents), v.Current
	for _, e := range v.DownEvents {
		events = append(events, event{e.SecondsAgo, -e.Change})
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(b.SecondsAgo, a.SecondsAgo) })
	for _, e := range events {
		count -= e.Change
	}
	h := NewHistory(p, v.Desired)
	for _, e := range events {
		h.Moved(-seconds(e.SecondsAgo), p, count)
		count += e.Change
	}
	// The HPA's recommendations are instants, so each gives way at once.
	slices.SortStableFunc(v.Recommendations, func(a, b struct{ SecondsAgo, Replicas int32 }) int { return cmp.Compare(b.SecondsAgo, a.SecondsAgo) })
	for _, r := range v.Recommendations {
		for _, pods := range []int32{r.Replicas, v.Desired} {
			h.Lows.want(-seconds(r.SecondsAgo), p.UpDelay, lowest, pods)
			h.Highs.want(-seconds(r.SecondsAgo), p.DownDelay, highest, pods)
		}
	}
	return h
}

// steady is the demand of a constant load that needs pods.
func steady(pods int32) demand.Estimate {
	return demand.Estimate{Newest: float64(pods), Mean: float64(pods), Need: pods, Peak: pods, Pods: pods, Present: pods}
}

func TestDelaysVelocityAndBoundsMatchTheHPA(t *testing.T) {
	text, err := os.ReadFile("testdata/hpa-vectors.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []vector }
	if err := json.Unmarshal(text, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("read %d cases: %v", len(file.Cases), err)
	}
	for _, v := range file.Cases {
		t.Run(v.ID, func(t *testing.T) {
			up, down := cmp.Or(v.Up, &hpaDefaultUp), cmp.Or(v.Down, &hpaDefaultDown)
			p := Policy{
				Min: v.Min, Max: v.Max, Up: up.velocity(), Down: down.velocity(),
				UpDelay: seconds(up.WindowSeconds), DownDelay: seconds(down.WindowSeconds),
			}
			want := v.Expected
			if v.Current == 0 && v.Desired > 0 {
				want = max(want, 1) // Waking is our one exception.
			}
			h := v.history(&p)
			if got := Decide(0, &p, &h, &Input{Demand: steady(v.Desired), Current: v.Current, Initialized: true}); got.Desired != want {
				t.Errorf("desired = %d, want %d\n%+v", got.Desired, want, got)
			}
		})
	}
}
