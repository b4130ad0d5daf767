package record

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

var noon = Clock{Now: time.Hour, Wall: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)}

// version1 is stored on users' Deployments. Every release must read it.
const version1 = `{"v":1,"replicas":7,"settings":{"scale-buffer":"2"},"demand":5,` +
	`"lows":{"now":7,"past":[{"pods":4,"until":1767268790000}]},"highs":{"now":7,"past":[{"pods":9,"until":1767268740000}]},` +
	`"moves":[{"at":1767268780000,"low":3,"high":4}],"serviceMicros":1500000,"idleSince":1767268200000}`

func TestVersion1(t *testing.T) {
	demand, idle := int32(5), 50*time.Minute
	want := Record{Replicas: 7, Settings: map[string]string{"scale-buffer": "2"}, Memory: scaler.Memory{
		Demand:      &demand,
		Lows:        &rules.Window{Now: 7, Past: []rules.Lapse{{Pods: 4, Until: time.Hour - 10*time.Second}}},
		Highs:       &rules.Window{Now: 7, Past: []rules.Lapse{{Pods: 9, Until: 59 * time.Minute}}},
		Moves:       []rules.Move{{At: time.Hour - 20*time.Second, Low: 3, High: 4}},
		ServiceTime: 1500 * time.Millisecond, IdleSince: &idle,
	}}
	got, err := Decode(version1, noon)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v; record (-want +got):\n%s", err, diff)
	}
	if got := Encode(&want, noon); got != version1 {
		t.Errorf("encoded as\n%s", got)
	}
}

func TestAnotherProcessReadsTheSameAges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ages := rapid.SliceOfN(rapid.Int64Range(0, int64(24*time.Hour)), 0, 24).Draw(t, "ages")
		slices.Sort(ages)
		slices.Reverse(ages)
		var r Record
		for _, age := range ages {
			r.Memory.Moves = append(r.Memory.Moves, rules.Move{At: noon.Now - time.Duration(age), Low: 1, High: 2})
		}
		later := time.Duration(rapid.Int64Range(1, 1e6).Draw(t, "later")) * time.Millisecond
		reader := Clock{Now: time.Duration(rapid.Int64Range(0, 1e15).Draw(t, "uptime")), Wall: noon.Wall.Add(later)}
		got, err := Decode(Encode(&r, noon), reader)
		if err != nil || len(got.Memory.Moves) != len(ages) {
			t.Fatalf("read %+v: %v", got, err)
		}
		for i, m := range got.Memory.Moves {
			if early := time.Duration(ages[i]) + later - (reader.Now - m.At); early < 0 || early >= time.Millisecond {
				t.Fatalf("move %d is %v younger than it was", i, early)
			}
		}
	})
}

func TestAWriterWhoseClockIsAheadHoldsNoLonger(t *testing.T) {
	ahead := Clock{Now: noon.Now, Wall: noon.Wall.Add(time.Hour)}
	got, err := Decode(Encode(&Record{Memory: scaler.Memory{Moves: []rules.Move{{At: ahead.Now}}}}, ahead), noon)
	if diff := cmp.Diff([]rules.Move{{At: noon.Now}}, got.Memory.Moves); err != nil || diff != "" {
		t.Errorf("error %v; moves (-want +got):\n%s", err, diff)
	}
}

func TestUnreadable(t *testing.T) {
	for text, cause := range map[string]string{
		``:                      "not a record",
		`[1]`:                   "not a record",
		`{"replicas":1}`:        "version 0",
		`{"v":2}`:               "version 2",
		`{"v":1,"demand":-1}`:   "out of range",
		`{"v":1,"demand":1e99}`: "not a record",
		`{"v":1,"moves":[{"at":2,"low":1,"high":1},{"at":1,"low":1,"high":1}]}`: "out of order",
		`{"v":1,"x":"` + strings.Repeat("x", maxSize) + `"}`:                    "the limit is",
	} {
		if _, err := Decode(text, noon); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.60s: error %v, want one with %q", text, err, cause)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(version1)
	f.Add(`{"v":1,"idleSince":-9223372036854775808,"unknown":true}`)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := Decode(text, noon)
		if err != nil || len(text) > maxSize/8 { // Escaping can make a text six times as long.
			return
		}
		second, err := Decode(Encode(&first, noon), noon)
		if diff := cmp.Diff(first, second, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("error %v; second reading (-first +second):\n%s", err, diff)
		}
	})
}
