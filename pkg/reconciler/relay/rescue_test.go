package relay

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clienttesting "k8s.io/client-go/testing"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

func TestHungActivatorChangesNothing(t *testing.T) {
	for _, test := range []struct {
		hang          time.Duration
		activators    int
		probesBlocked bool
	}{{36 * time.Second, 1, false}, {36 * time.Second, 1, true}, {3 * time.Minute, 1, false}, {10 * time.Minute, 3, false}} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			w := newWorld(t)
			for range test.activators - 1 {
				w.addActivator()
			}
			w.probesBlocked = test.probesBlocked
			w.install().skip(time.Hour) // So that a restart would be allowed.
			w.activators[0].hung = true
			w.run(test.hang).want(attachment.Attached, wiring.Relay, 1)
			w.activators[0].hung = false
			w.run(time.Minute).want(attachment.Attached, wiring.Relay, 1)
			w.wantEvents()
		})
	}
}

func TestDetachingThatDoesNotHelpIsUndoneAndBacksOff(t *testing.T) {
	w := newWorld(t).install()
	var changes []time.Time
	last := w.selector()
	w.everySecond = func() {
		if w.selector() != last {
			last, changes = w.selector(), append(changes, w.now)
		}
	}
	w.dnsDown = true
	w.redial()
	w.run(5 * time.Minute)
	if len(changes) < 6 {
		t.Fatalf("The selector changed at %v", changes)
	}
	for i := 1; i < len(changes); i += 2 {
		if away := changes[i].Sub(changes[i-1]); away > time.Minute {
			t.Errorf("Detachment %d lasted %s", i/2+1, away)
		}
	}
	if first, second := changes[2].Sub(changes[1]), changes[4].Sub(changes[3]); second < first*3/2 {
		t.Errorf("It stayed for %s and then %s", first, second)
	}
	if len(w.restarts) != 1 {
		t.Errorf("%d restarts", len(w.restarts))
	}
}

func TestNeverAttachesToARelayThatAMeshCutsOff(t *testing.T) {
	w := newWorld(t)
	w.reportsBlocked, w.feedBlocked = true, true
	w.run(10*time.Minute).want(attachment.Unreachable, "autoscaler", 0)
	w.wantEvents("RelayUnreachable")
	if got := w.condition().Message; !strings.Contains(got, "port 8080 by the activators") || !strings.Contains(got, "port 8081 by headroom-controller") {
		t.Errorf("The condition names no rule: %s", got)
	}
	w.faults = faults{}
	w.run(15*time.Second).want(attachment.Attached, wiring.Relay, 1)
}

func TestTakesBackASwitchThatAnOlderControllerMadeBlindly(t *testing.T) {
	w := newWorld(t)
	w.reportsBlocked, w.feedBlocked = true, true
	w.run(5 * time.Second)
	w.setSelector("app", wiring.Relay)
	w.editService(wiring.Upstream, func(s *corev1.Service) {
		s.Annotations[wiring.RecordKey] = `{"version":1,"since":"2020-01-01T00:00:00Z"}`
	})
	w.run(30*time.Second).want(attachment.Unreachable, "autoscaler", 0)
}

func TestMeshThatCutsOffAnAttachedRelay(t *testing.T) {
	w := newWorld(t).install()
	w.reportsBlocked, w.feedBlocked = true, true
	w.run(time.Minute).want(attachment.FeedBlocked, wiring.Relay, 1) // The open socket still works.
	w.redial()
	w.run(time.Minute).want(attachment.Unreachable, "autoscaler", 1)
	w.faults = faults{}
	w.run(15*time.Second).want(attachment.Attached, wiring.Relay, 2)
	w.wantOutageWithin(0)
}

func TestActivatorsThatCannotReachTheRelayGetTheKPABack(t *testing.T) {
	for probesBlocked, outage := range map[bool]time.Duration{false: 0, true: 8 * time.Second} {
		w := newWorld(t)
		w.reportsBlocked, w.probesBlocked = true, probesBlocked
		w.run(time.Minute).want(attachment.Blocked, "autoscaler", 1)
		w.wantEvents("RelayAttached", "AutoscalerRestarted", "RelayDetached", "RelayBlocked")
		w.wantOutageWithin(outage)

		w.startController()
		w.skip(57*time.Minute).run(time.Minute).want(attachment.Blocked, "autoscaler", 1)
		w.reportsBlocked = false
		w.run(2*time.Minute).want(attachment.Attached, wiring.Relay, 2)
	}
}

func TestRelayThatLosesAReadyAutoscalerIsDetached(t *testing.T) {
	w := newWorld(t).install()
	w.upstreamBlocked = true
	w.run(55*time.Second).want(attachment.Attached, wiring.Relay, 1) // It may be the stock autoscaler that hangs.
	w.run(40*time.Second).want(attachment.Isolated, "autoscaler", 1)
	if got := w.activators[0].socket; got != wiring.Autoscaler {
		t.Errorf("The socket is on %q", got)
	}
	w.upstreamBlocked = false
	w.run(15*time.Second).want(attachment.Attached, wiring.Relay, 2)
}

func TestRefusedRestartIsReportedAndDoesNotHoldUpTheRescue(t *testing.T) {
	w := newWorld(t)
	w.addActivator()
	w.reportsBlocked = true
	w.failWhen(errors.New("forbidden"), func(a clienttesting.Action) bool {
		return a.Matches("patch", "deployments") && a.(clienttesting.PatchAction).GetName() == wiring.Autoscaler
	})
	w.run(10 * time.Second)
	w.wantEvents("RelayAttached", "AttachmentFailed")
	w.activators[0].socket = ""
	w.run(20*time.Second).want(attachment.Blocked, "autoscaler", 0)
}

func TestRelayOutages(t *testing.T) {
	w := newWorld(t).install()
	outage := func(d time.Duration) *world {
		w.relayDown = true
		w.run(d)
		w.relayDown = false
		return w
	}
	outage(10*time.Second).run(time.Minute).want(attachment.Attached, wiring.Relay, 1)
	w.wantEvents()
	outage(time.Minute).want(attachment.NoRelay, "autoscaler", 1)
	w.run(15*time.Second).want(attachment.Attached, wiring.Relay, 2)

	for range 8 {
		outage(30 * time.Second).run(30 * time.Second)
	}
	if len(w.restarts) > 5 {
		t.Errorf("%d restarts after eight more outages", len(w.restarts))
	}
	w.wantOutageWithin(0)
}

// The Service's endpoints can lag behind the relays, which looks like a blocked path.
func TestAPathThatLagsAfterAnOutageIsSoonTriedAgain(t *testing.T) {
	for _, outage := range []time.Duration{2 * time.Second, 30 * time.Second} {
		for _, mended := range []bool{true, false} {
			t.Run(fmt.Sprint(outage, mended), func(t *testing.T) {
				w := newWorld(t).install()
				w.relayDown = true
				w.run(outage)
				w.relayDown, w.reportsBlocked = false, true
				w.run(45 * time.Second)
				restarts := len(w.restarts)
				w.want(attachment.Blocked, "autoscaler", restarts)

				if w.reportsBlocked = !mended; mended {
					w.run(2*time.Minute).want(attachment.Attached, wiring.Relay, restarts+1)
				} else {
					w.run(20*time.Minute).want(attachment.Blocked, "autoscaler", restarts+1)
				}
				w.wantOutageWithin(0)
			})
		}
	}
}

func TestAPathThatIsBlockedUnderSoundRelaysWaitsForTheHour(t *testing.T) {
	w := newWorld(t).install()
	w.reportsBlocked = true
	w.redial()
	w.run(10*time.Minute).want(attachment.Blocked, "autoscaler", 1)
}

func TestRescueNeedsOnlyThePodsAndServingsService(t *testing.T) {
	for name, broken := range map[string]faults{"relay down": {relayDown: true}, "blocked": {reportsBlocked: true}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).install()
			w.failWhen(errors.New("forbidden"), func(a clienttesting.Action) bool {
				named, ok := a.(interface{ GetName() string })
				return ok && (a.GetResource().Resource != "services" || named.GetName() != wiring.Autoscaler)
			})
			w.faults = broken
			w.redial()
			if w.run(time.Minute); w.selector() != "autoscaler" {
				t.Error("It is still attached")
			}
			w.wantOutageWithin(0)
		})
	}
}

func TestAnyFaultsEndInAnAttachment(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			sometimes := func() bool { return random.IntN(4) == 0 }
			w := newWorld(t)
			for range 12 {
				w.faults = faults{sometimes(), sometimes(), sometimes(), sometimes(), sometimes(), sometimes()}
				w.activators[0].hung = sometimes()
				for _, event := range []func(){w.redial, w.startController, func() { w.setSelector("app", "autoscaler") }} {
					if sometimes() {
						event()
					}
				}
				w.run(time.Duration(1+random.IntN(60)) * time.Second)
			}
			w.faults, w.activators[0].hung = faults{}, false
			w.run(time.Minute)
			if !slices.ContainsFunc(w.activators, w.ready) {
				t.Fatal("No activator is ready a minute after the last fault")
			}
			if w.skip(time.Hour).run(3 * time.Minute); w.activators[0].socket != wiring.Relay || w.condition().Reason != "Attached" {
				t.Errorf("An hour later the socket is on %q, with the condition %v", w.activators[0].socket, w.condition())
			}
		})
	}
}
