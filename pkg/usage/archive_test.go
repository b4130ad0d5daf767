package usage

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// drawHistory has a request and a spare pod in each of some seconds, and returns how many.
func drawHistory(t *rapid.T, name string) (h *History, seconds int) {
	h, now := &History{}, Retention+time.Duration(rapid.IntRange(0, 7200).Draw(t, name))*time.Second
	seconds = rapid.IntRange(1, 100).Draw(t, "samples")
	for range seconds {
		now += time.Second << rapid.IntRange(0, 11).Draw(t, "gap")
		used := Totals{Pods: Seconds{Spare: 1}, Peak: 2}
		used.Waits.Add(1, 3)
		h.Add(now-time.Second, now, &used, rapid.SampledFrom([]string{"", "Demand", "Budget/gpus", "MaxScale"}).Draw(t, "rule"))
		h.Compact(now, 0)
	}
	return h, seconds
}

func TestAnArchiveOpensWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, _ := drawHistory(t, "start")
		h.Began = time.Hour
		account := Account{Service: "shop", Class: "headroom", Modelled: true}
		packed, err := (&Archive{Since: time.Minute, Histories: map[Account]*History{account: h}}).Encode()
		if err != nil {
			t.Fatal(err)
		}
		read, err := DecodeArchive(packed)
		if err != nil {
			t.Fatal(err)
		}
		got := read.Histories[account]
		if diff := cmp.Diff(h.Steps(0, h.End(), Grain), got.Steps(0, h.End(), Grain)); diff != "" || got.Began != time.Hour || read.Since != time.Minute {
			t.Fatalf("it began at %v and %v (-written +read):\n%s", got.Began, read.Since, diff)
		}
	})
}

func TestWhatIsNoArchiveIsRefused(t *testing.T) {
	pack := func(text string) []byte {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		fmt.Fprint(w, text)
		w.Close()
		return packed.Bytes()
	}
	for name, packed := range map[string][]byte{
		"nothing": nil, "plain text": []byte("{}"), "cut short": pack(`{"version": 1, "acc`),
		"a period of no length": pack(`{"version": 1, "accounts": [{"periods": [{"from": 5, "to": 5}]}]}`),
		"too long":              pack(string(bytes.Repeat([]byte(" "), maxArchiveBytes)) + "{}"),
	} {
		if _, err := DecodeArchive(packed); err == nil || errors.Is(err, ErrNewerArchive) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := DecodeArchive(pack(`{"version": 2, "accounts": 7}`)); !errors.Is(err, ErrNewerArchive) {
		t.Errorf("a later version: %v", err)
	}
}

func TestAdoptingCountsNoTimeTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		own, mine := drawHistory(t, "own")
		other, theirs := drawHistory(t, "other")
		own.Adopt(other)
		once := slices.Clone(own.periods)
		if own.Adopt(other); !slices.Equal(once, own.periods) {
			t.Fatal("a second time changes it")
		}
		for i := 1; i < own.Len(); i++ {
			if own.periods[i].from < own.periods[i-1].to {
				t.Fatalf("period %d overlaps the one before", i)
			}
		}
		shared, _ := own.Between(other.periods[0].from, other.End())
		all, _ := own.Between(0, own.End())
		if shared.Waits.Requests != float64(theirs) || all.Waits.Requests > float64(mine+theirs)+0.01 {
			t.Fatalf("of %d and %d requests, it has %v, and %v in the other's time", mine, theirs, all.Waits.Requests, shared.Waits.Requests)
		}
	})
}

func TestStepsDivideTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, seconds := drawHistory(t, "start")
		step, end := time.Duration(rapid.IntRange(60, 20000).Draw(t, "step"))*time.Second, time.Duration(0)
		var requests float64
		for _, s := range h.Steps(0, h.End(), step) {
			if s.From < end || s.To <= s.From || s.Pods[Spare] > (s.To-s.From).Seconds() {
				t.Fatalf("after %v comes %v to %v, with %v pod-seconds", end, s.From, s.To, s.Pods[Spare])
			}
			requests, end = requests+s.Waits.Requests, s.To
		}
		if requests != float64(seconds) {
			t.Fatalf("the steps have %v of %d requests", requests, seconds)
		}
	})
}

func TestAStepNamesTheRuleThatMostRequestsMet(t *testing.T) {
	var h History
	now := time.Duration(0)
	for _, phase := range []struct {
		seconds int
		load    float64
		rule    string
	}{{100, 0, "MinScale"}, {10, 3, "Demand"}, {10, 9, "UpVelocity"}, {30, 40, "Budget/gpus"}, {150, 1, "DownDelay"}, {300, 1, "Demand"}} {
		for range phase.seconds {
			now += time.Second
			h.Add(now-time.Second, now, &Totals{Spent: phase.load, Peak: phase.load}, phase.rule)
		}
	}
	now += time.Hour
	h.Compact(now, 0)
	var got []string
	// Only five-minute periods are kept by now, and no step claims to be finer.
	for _, s := range h.Steps(0, now, time.Minute) {
		got = append(got, fmt.Sprint(s.From, s.To, s.Peak, " ", s.Rule))
	}
	if want := []string{"0s 5m0s 40 Budget/gpus", "5m0s 10m0s 1 Demand"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
