package relay

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"
	pkgreconciler "knative.dev/pkg/reconciler"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

func TestAttachesOnceARelayIsReady(t *testing.T) {
	w := newWorld(t)
	w.relayDown = true
	w.run(time.Minute).want(attachment.NoRelay, "autoscaler", 0)

	w.relayDown = false
	w.run(3*time.Second).want(attachment.Moving, wiring.Relay, 0)
	w.run(10*time.Second).want(attachment.Attached, wiring.Relay, 1)
	w.wantEvents("RelayAttached", "AutoscalerRestarted")
	if got := w.condition(); got.Type != "Attached" || got.Status != metav1.ConditionTrue {
		t.Errorf("Condition = %v", got)
	}

	w.startController()
	w.now = w.now.Add(time.Hour)
	if writes, err := w.pass(); len(writes) > 0 || err != nil {
		t.Errorf("At rest: %v, %v", writes, err)
	}
}

func TestRestartsOnceWhicheverWriteTheControllerDiesAt(t *testing.T) {
	for _, lands := range []bool{false, true} {
		for fatal, reached := 1, true; reached; fatal++ {
			t.Run(fmt.Sprintf("write %d, landed %v", fatal, lands), func(t *testing.T) {
				reached = false
				w := newWorld(t)
				writes := 0
				w.kube.PrependReactor("*", "*", func(a clienttesting.Action) (bool, runtime.Object, error) {
					if !isWrite(a) {
						return false, nil, nil
					}
					if writes++; writes != fatal {
						return false, nil, nil
					}
					if reached = true; lands {
						_, _, _ = clienttesting.ObjectReaction(w.kube.Tracker())(a)
					}
					return true, nil, errInjected
				})
				w.run(30*time.Second).want(attachment.Attached, wiring.Relay, 1)
			})
		}
	}
}

func TestANewLeaderEverySecondRestartsOnce(t *testing.T) {
	w := newWorld(t)
	w.everySecond = w.startController
	w.run(30*time.Second).want(attachment.Attached, wiring.Relay, 1)
	w.wantEvents("RelayAttached", "AutoscalerRestarted")
}

func TestAttachesWhereTheActivatorsCannotBeAsked(t *testing.T) {
	w := newWorld(t)
	w.probesBlocked = true
	w.run(15*time.Second).want(attachment.Attached, wiring.Relay, 1)
}

// `ko delete` may take the controller's rights away before the controller.
func TestLosingAnyRightChangesNothing(t *testing.T) {
	for _, resource := range []string{"pods", "podtemplates", "services", "deployments", "poddisruptionbudgets", "networkpolicies"} {
		w := newWorld(t).install()
		w.failWhen(errInjected, func(a clienttesting.Action) bool { return a.GetResource().Resource == resource })
		if writes, err := w.pass(); len(writes) > 0 || err == nil {
			t.Errorf("Without %s: wrote %v, returned %v", resource, writes, err)
		}
	}
}

func TestStandbyWritesNothing(t *testing.T) {
	w := newWorld(t)
	w.r.Demote(pkgreconciler.UniversalBucket())
	if writes, _ := w.pass(); len(writes) > 0 {
		t.Errorf("Wrote %v", writes)
	}
}

func TestRevertedSelectorIsRepaired(t *testing.T) {
	w := newWorld(t).install()
	for range 10 {
		w.setSelector("app", "autoscaler")
		w.run(3*time.Minute).want(attachment.Attached, wiring.Relay, 1) // The activator never left the relay.
	}

	w.setSelector("app", "autoscaler")
	w.activators[0].socket = wiring.Autoscaler
	w.run(time.Minute).want(attachment.Deferred, wiring.Relay, 1)
	if got := w.condition().Message; !strings.Contains(got, "rollout restart deployment/activator") {
		t.Errorf("The condition gives no cure: %s", got)
	}
	w.skip(25*time.Minute).run(10*time.Second).want(attachment.Attached, wiring.Relay, 2)
}

func TestFightOverTheSelectorRestartsAtMostOnceAnHour(t *testing.T) {
	w := newWorld(t).install().skip(time.Hour)
	seconds, switched, switches := 0, 0, 0
	w.everySecond = func() {
		if seconds++; seconds%50 == 0 {
			w.redial() // An activator is replaced.
		}
		if w.selector() != wiring.Relay {
			return
		}
		if switched++; switched%5 == 0 {
			switches++
			w.setSelector("app", "autoscaler")
		}
	}
	w.setSelector("app", "autoscaler")
	w.activators[0].socket = wiring.Autoscaler
	w.run(10 * time.Minute)
	if got := w.condition(); len(w.restarts) != 2 || switches > 15 || got.Reason != "Contested" || !strings.Contains(got.Message, "KnativeServing") {
		t.Errorf("%d restarts and %d switches, with the condition %v", len(w.restarts), switches, got)
	}
	w.wantOutageWithin(0)

	w.everySecond = nil
	w.activators[0].socket = wiring.Autoscaler
	w.run(4*time.Minute).want(attachment.Deferred, wiring.Relay, 2)
	w.skip(47*time.Minute).run(10*time.Second).want(attachment.Attached, wiring.Relay, 3)
}

// The Knative Operator applies the Service again whenever one of its Deployments changes.
func TestRestartWaitsUntilTheOwnerCannotUndoIt(t *testing.T) {
	w := newWorld(t)
	w.editService(wiring.Autoscaler, func(s *corev1.Service) {
		s.OwnerReferences = []metav1.OwnerReference{{Kind: "KnativeServing", UID: "1", Controller: ptr.To(true)}}
	})
	admitted := &corev1.Service{Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "autoscaler"}}}
	w.kube.PrependReactor("patch", "services", func(a clienttesting.Action) (bool, runtime.Object, error) {
		return len(a.(clienttesting.PatchActionImpl).PatchOptions.DryRun) > 0, admitted, nil
	})
	w.run(time.Minute).want(attachment.Moving, wiring.Relay, 0)
	if !wiring.DecodeRecord(w.service(wiring.Upstream).Annotations[wiring.RecordKey]).Keep {
		t.Error("The record does not ask the webhook to keep the selector")
	}

	admitted.Spec.Selector["app"] = wiring.Relay // The webhook has started.
	w.run(10*time.Second).want(attachment.Attached, wiring.Relay, 1)
}

func TestUsersSelectorIsNeverWritten(t *testing.T) {
	w := newWorld(t)
	w.settings.manageSelector = false
	w.startController()
	w.run(time.Minute).want(attachment.Manual, "autoscaler", 0)

	w.relayDown = true
	w.setSelector("app", wiring.Relay)
	w.run(time.Minute).want(attachment.Stranded, wiring.Relay, 0)
	w.relayDown = false
	w.run(2*time.Minute).want(attachment.Attached, wiring.Relay, 1)

	w.reportsBlocked = true
	w.redial()
	w.run(15*time.Second).want(attachment.Stranded, wiring.Relay, 1)
	w.setSelector("app", "autoscaler")
	w.run(time.Minute).want(attachment.Blocked, "autoscaler", 1)
	w.skip(2*time.Hour).run(time.Minute).want(attachment.Blocked, "autoscaler", 1) // Manual would advise the same outage again.
}

func TestForeignSelectorIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.setSelector("app", "someone-elses-proxy")
	w.run(time.Minute).want(attachment.Foreign, "someone-elses-proxy", 0)
	w.wantEvents("SelectorUnknown")
}

func TestSelectorWithMoreKeysAlwaysMatchesPods(t *testing.T) {
	w := newWorld(t)
	w.setSelector("release", "blue")
	w.relayLabels = ownLabels(wiring.Relay)
	_, err := w.pass()
	w.must(err)
	w.want(attachment.NoRelay, "autoscaler", 0) // That relay pod lacked the label.
	if got, want := w.service(wiring.Upstream).Spec.Selector, map[string]string{"app": "autoscaler", "release": "blue"}; !maps.Equal(got, want) {
		t.Errorf("The stock Service selects %v, want %v", got, want)
	}
	w.install()
}

func TestUnreadableRecordRestartsNothing(t *testing.T) {
	for _, value := range []string{"", "{", `{"version":2,"since":"2020-01-01T00:00:00Z"}`} {
		w := newWorld(t).install()
		w.editService(wiring.Upstream, func(s *corev1.Service) { s.Annotations[wiring.RecordKey] = value })
		w.activators[0].socket = wiring.Autoscaler
		w.run(time.Minute).want(attachment.Deferred, wiring.Relay, 1)
	}
}
