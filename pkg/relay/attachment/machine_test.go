package attachment

import (
	"maps"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

var (
	start     = time.Unix(1_800_000_000, 0)
	allStates = []State{"", NoRelay, Unreachable, Isolated, Manual, Checking, Blocked, Foreign, Moving, Deferred, Attached, FeedBlocked, Stranded, Contested}
)

func drawEvidence(t *rapid.T) Evidence {
	count := func(name string, most int) int { return rapid.IntRange(0, most).Draw(t, name) }
	mostly := func(name string) bool { return count(name, 5) < 5 }
	ready := count("ready", 2)
	answering := ready - count("mute", ready)
	return Evidence{
		Selector:    rapid.SampledFrom([]Selector{ToRelay, ToRelay, ToRelay, ToKPA, ToKPA, Elsewhere}).Draw(t, "selector"),
		Managed:     mostly("managed"),
		KPAReady:    mostly("KPA ready"),
		WouldRevert: !mostly("kept"),
		Relays: Relays{
			Ready: ready, Answering: answering, Isolated: count("isolated", answering), Recent: count("recent", answering),
			Silent: ready - answering + count("starting", 1),
		},
		Activators: Activators{count("connected", 2), count("direct", 1), count("cut off", 2), count("quiet", 1), count("hung", 1), count("unready", 1)},
	}
}

// drawRecord also draws times in the future, as another node's clock would write them.
func drawRecord(t *rapid.T) Record {
	when := func(name string) time.Time {
		if rapid.Bool().Draw(t, "no "+name) {
			return time.Time{}
		}
		return start.Add(time.Duration(rapid.IntRange(-9000, 9000).Draw(t, name)) * time.Second)
	}
	count := func(name string) int { return rapid.IntRange(0, 100).Draw(t, name) }
	return Record{
		State: rapid.SampledFrom(allStates).Draw(t, "state"), Path: rapid.SampledFrom([]Path{Untried, Works, Fails}).Draw(t, "path"),
		Since: when("since"), Detached: when("detached"), RetryAt: when("retry"), Restarted: when("restarted"),
		Futile: count("futile"), Reverts: count("reverts"), Restarts: count("restarts"), Outage: rapid.Bool().Draw(t, "outage"),
	}
}

// history steps through arbitrary evidence, which need not follow from the actions.
func history(t *rapid.T, draw func(*rapid.T) Evidence, check func(before, after Record, found Evidence, action Action, now time.Time)) {
	r, now := drawRecord(t), start
	for range rapid.IntRange(1, 30).Draw(t, "changes") {
		found := draw(t)
		for range rapid.IntRange(1, 4).Draw(t, "steps") {
			now = now.Add(rapid.SampledFrom([]time.Duration{time.Second, 13 * time.Second, 100 * time.Second, 40 * time.Minute}).Draw(t, "pause"))
			next, action := Step(r, found, now)
			check(r, next, found, action, now)
			r = next
		}
	}
}

func TestEveryActionRestsOnEvidence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		history(t, drawEvidence, func(_, after Record, found Evidence, action Action, _ time.Time) {
			relays, a := found.Relays, found.Activators
			shown := relays.Ready > 0 && relays.Answering == relays.Ready
			isolated := found.KPAReady && relays.Isolated == relays.Answering
			justified := map[Action]bool{
				Wait:    true,
				Attach:  found.Managed && found.Selector == ToKPA && shown && !isolated,
				Detach:  found.Managed && found.Selector == ToRelay && (relays.Answering == 0 || isolated || a.CutOff+a.Hung+a.Unready > a.Connected),
				Restart: found.Selector == ToRelay && shown && !isolated && found.KPAReady && a.Direct+a.Quiet > 0,
			}
			if !justified[action] {
				t.Fatalf("action %d on %+v", action, found)
			}
			if leads := found.Selector == ToRelay && action != Detach || action == Attach; after.Keep != (leads && found.Managed) {
				t.Fatalf("Keep is %t after action %d on %+v", after.Keep, action, found)
			}
		})
	})
}

func TestRestartsAreAnHourApartUnlessTheRelaysFailed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		relaysMayFail := rapid.Bool().Draw(t, "relays may fail")
		draw := func(t *rapid.T) Evidence {
			found := drawEvidence(t)
			if !relaysMayFail {
				found.Relays = Relays{Ready: 2, Answering: 2}
			}
			return found
		}
		var last time.Time
		var failed bool
		history(t, draw, func(_, _ Record, found Evidence, action Action, now time.Time) {
			if failed = failed || found.Relays.Answering == max(found.Relays.Isolated, found.Relays.Recent); action != Restart {
				return
			}
			if gap := now.Sub(last); gap < time.Minute || gap < time.Hour && !failed {
				t.Fatalf("a restart after %s", gap)
			}
			last, failed = now, false
		})
	})
}

// hold steps once a second on the same evidence until there is an action.
func hold(r Record, found Evidence, limit time.Duration) (Record, Action) {
	action := Wait
	for now := start; action == Wait && now.Sub(start) <= limit; now = now.Add(time.Second) {
		r, action = Step(r, found, now)
	}
	return r, action
}

func TestTheRescueRunsInEveryState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, found := drawRecord(t), drawEvidence(t)
		found.Selector, found.Managed, found.KPAReady, found.Activators = ToRelay, true, true, Activators{CutOff: 1}
		if found.Relays.usable() {
			r.Futile = 0 // Otherwise detaching has just been seen not to help.
		}
		if _, action := hold(r, found, rescueAfter); action != Detach {
			t.Fatalf("action %d", action)
		}
	})
}

func TestAnActivatorsOwnTroubleIsBorneOnAPathThatHasWorked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRecord(t)
		r.Path = Works
		found := Evidence{Selector: ToRelay, Managed: true, KPAReady: true, Relays: Relays{Ready: 2, Answering: 2}, Activators: Activators{Hung: 1}}
		if _, action := hold(r, found, hungAfter-time.Second); action != Wait {
			t.Fatalf("action %d", action)
		}
	})
}

func TestADetachmentThatDoesNotHelpEndsWithinAMinute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRecord(t)
		r.State, r.Since, r.RetryAt = Checking, time.Time{}, time.Time{}
		found := Evidence{Selector: ToKPA, Managed: true, KPAReady: true, Relays: Relays{Ready: 2, Answering: 2}, Activators: drawEvidence(t).Activators}
		found.Activators.Direct, found.Activators.Quiet = 0, 0
		if _, action := hold(r, found, time.Minute); action != Attach {
			t.Fatalf("action %d", action)
		}
	})
}

// The controller stops looking at a settled Record, and writes nothing while the Record stays the same.
func TestSettledRecordsStayAsTheyAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		history(t, drawEvidence, func(_, after Record, found Evidence, action Action, now time.Time) {
			symptoms := maps.Clone(after.Symptoms)
			later, next := Step(after, found, now.Add(24*time.Hour))
			if !maps.Equal(symptoms, after.Symptoms) {
				t.Fatal("Step changed its argument")
			}
			if action == Wait && after.Settled() && (next != Wait || !cmp.Equal(after, later, cmp.FilterPath(isReverts, cmp.Ignore()))) {
				t.Fatalf("a day later: action %d, and %s", next, cmp.Diff(after, later))
			}
		})
	})
}

// isReverts picks out the count that lapses with time, and matters only at the next revert.
func isReverts(p cmp.Path) bool { return p.String() == "Reverts" }
