package relay

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"
	pkgreconciler "knative.dev/pkg/reconciler"

	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
)

func TestAttachesOnceARelayIsReady(t *testing.T) {
	w := newWorld(t)
	w.setRelay(false)
	w.run()
	w.want("autoscaler", 0)

	w.setRelay(true)
	w.runFor(settle - time.Millisecond)
	w.want(attach.Relay, 0)
	w.run()
	w.want(attach.Relay, 1)
	w.wantEvents("RelayAttached", "AutoscalerRestarted")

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
				store, writes := w.kube.ReactionChain[0], 0
				w.kube.PrependReactor("*", "*", func(a clienttesting.Action) (bool, runtime.Object, error) {
					if !isWrite(a) {
						return false, nil, nil
					}
					if writes++; writes != fatal {
						return false, nil, nil
					}
					if reached = true; lands {
						_, _, _ = store.React(a)
					}
					return true, nil, errInjected
				})
				w.install().want(attach.Relay, 1)
			})
		}
	}
}

func TestRevertedSelectorIsRepaired(t *testing.T) {
	w := newWorld(t).install()
	w.setSelector("app", "autoscaler")
	w.run()
	w.want(attach.Relay, 1) // The activator never left the relay.

	w.setSelector("app", "autoscaler")
	w.heard = nil
	w.run()
	w.want(attach.Relay, 2)
}

func TestStartingActivatorMayHoldASocketToo(t *testing.T) {
	w := newWorld(t)
	w.hearActivator()
	w.setPod("activator-2", "10.0.0.2", false, map[string]string{"app": "activator"})
	w.install().want(attach.Relay, 1)
}

func TestRelayThatDoesNotAnswerCausesNoRestart(t *testing.T) {
	w := newWorld(t)
	w.setRelay(true)
	w.runFor(0)
	w.now, w.silent = w.now.Add(settle), errors.New("refused")
	if _, err := w.pass(); !errors.Is(err, w.silent) {
		t.Errorf("Reconcile = %v, want a retry", err)
	}
	w.want(attach.Relay, 0)
}

func TestRestoresWhenNoRelayIsReady(t *testing.T) {
	w := newWorld(t).install()
	w.failWhen(func(a clienttesting.Action) bool {
		return a.GetResource().Resource != "services" && a.GetResource().Resource != "pods"
	})
	w.setRelay(false)
	if _, err := w.pass(); err != nil {
		t.Fatal(err)
	}
	w.want("autoscaler", 1)
	w.wantEvents("RelayDetached")
}

// `ko delete` may take the controller's rights away before the controller.
func TestLosingAnyRightChangesNothing(t *testing.T) {
	for _, resource := range []string{"pods", "services", "deployments", "poddisruptionbudgets", "networkpolicies"} {
		w := newWorld(t).install()
		w.failWhen(func(a clienttesting.Action) bool { return a.GetResource().Resource == resource })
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

func TestAnAttachmentPassedBackAndForthRestartsOnce(t *testing.T) {
	w := newWorld(t)
	w.setRelay(true)
	replicas := [2]*reconciler{w.r}
	w.startController()
	replicas[1] = w.r
	for turn := range 10 {
		w.r.Demote(pkgreconciler.UniversalBucket())
		w.r = replicas[turn%2]
		w.must(w.r.Promote(pkgreconciler.UniversalBucket(), func(pkgreconciler.Bucket, types.NamespacedName) {
			_, _ = w.pass() // It may ask to be called again, but the lead moves first.
		}))
		w.now = w.now.Add(time.Second)
	}
	w.want(attach.Relay, 1)
	w.wantEvents("RelayAttached", "AutoscalerRestarted")
}

func TestUsersSelectorIsNeverWritten(t *testing.T) {
	w := newWorld(t)
	w.settings.manageSelector = false
	w.startController()
	w.install().want("autoscaler", 0)

	w.heard = nil
	w.setSelector("app", attach.Relay)
	w.setRelay(false)
	w.run()
	w.want(attach.Relay, 0)
	w.setRelay(true)
	w.run()
	w.want(attach.Relay, 1)
}

func TestForeignSelectorIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.setSelector("app", "someone-elses-proxy")
	w.setRelay(true)
	w.run()
	w.want("someone-elses-proxy", 0)
	w.wantEvents("SelectorUnknown")
}

func TestSelectorWithMoreKeysAlwaysMatchesPods(t *testing.T) {
	w := newWorld(t)
	w.setSelector("release", "blue")
	w.install().want("autoscaler", 0) // That relay pod lacks the label.
	if got, want := w.service(attach.Stock).Spec.Selector, map[string]string{"app": "autoscaler", "release": "blue"}; !maps.Equal(got, want) {
		t.Errorf("The stock Service selects %v, want %v", got, want)
	}
	w.setPod("relay-2", "10.0.1.2", true, w.deployment(attach.Relay).Spec.Template.Labels)
	w.run()
	w.want(attach.Relay, 0)
}

func TestFightOverTheSelectorIsSlowAndRestartsNothing(t *testing.T) {
	w := newWorld(t)
	w.setRelay(true)
	switches := 0
	for range 125 {
		w.runFor(0)
		if attach.Attached(w.service(attach.Autoscaler)) {
			switches++
			w.setSelector("app", "autoscaler")
		}
		w.now = w.now.Add(time.Second)
	}
	if want := switchBurst + 2; switches != want {
		t.Errorf("%d switches in two minutes, want %d", switches, want)
	}
	w.want("autoscaler", 0)
	if reasons := w.reasons(); reasons[len(reasons)-1] != "SelectorContested" {
		t.Errorf("Events = %v", reasons)
	}
}

func TestStrandedActivatorsGetTheStockAutoscalerBack(t *testing.T) {
	w := newWorld(t).install()
	w.setPod("activator-1", activatorIP, false, map[string]string{"app": "activator"})
	w.runFor(time.Minute)
	w.want(attach.Relay, 1) // Connected, so unready for a reason of its own.

	w.heard = nil
	w.setPod("activator-1", activatorIP, false, map[string]string{"app": "activator"})
	w.runFor(strandedAfter - time.Second)
	w.want(attach.Relay, 1)
	w.runFor(time.Minute)
	w.want("autoscaler", 1)

	w.setPod("activator-1", activatorIP, true, map[string]string{"app": "activator"})
	w.startController()
	w.runFor(strandedFor - time.Second)
	w.want("autoscaler", 1)
	w.runFor(2 * strandedFor)
	w.want(attach.Relay, 2)
}

func TestUnreadableRecordRestartsNothingThatWorks(t *testing.T) {
	for _, value := range []string{"", "{", `{"version":2,"since":"2020-01-01T00:00:00Z"}`} {
		w := newWorld(t).install()
		stock := w.service(attach.Stock)
		stock.Annotations[attachmentKey] = value
		_, err := w.kube.CoreV1().Services(serving).Update(t.Context(), stock, metav1.UpdateOptions{})
		w.must(err)
		w.run()
		w.want(attach.Relay, 1)
	}
}

func TestObjectsAreRepairedAndUpgradedAndKeepUsersAdditions(t *testing.T) {
	w := newWorld(t).install()
	edited := w.deployment(attach.Relay)
	edited.Spec.Replicas = ptr.To[int32](0)
	edited.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "system"}}
	_, err := w.kube.AppsV1().Deployments(serving).Update(t.Context(), edited, metav1.UpdateOptions{FieldManager: "kubectl"})
	w.must(err)
	w.must(w.kube.CoreV1().Services(serving).Delete(t.Context(), attach.Stock, metav1.DeleteOptions{}))
	w.run()
	w.service(attach.Stock)
	if got := *w.deployment(attach.Relay).Spec.Replicas; got != 2 {
		t.Errorf("Replicas = %d, want 2", got)
	}

	w.settings.image, w.settings.networkPolicies = "relay:2", false
	w.startController()
	w.run()
	w.want(attach.Relay, 1)
	if pod := w.deployment(attach.Relay).Spec.Template.Spec; pod.Containers[0].Image != "relay:2" || len(pod.Tolerations) != 1 {
		t.Errorf("The pod has image %s and tolerations %v", pod.Containers[0].Image, pod.Tolerations)
	}
	if policies, err := w.kube.NetworkingV1().NetworkPolicies(serving).List(t.Context(), metav1.ListOptions{}); err != nil || len(policies.Items) > 0 {
		t.Errorf("Policies = %v, %v, want none", policies, err)
	}
}

func TestSettings(t *testing.T) {
	read := func(image, manage string) (settings, error) {
		return readSettings(func(name string) string {
			return map[string]string{imageEnv: image, attach.ManageSelectorEnv: manage}[name]
		})
	}
	if got, err := read("relay:1", " FALSE\n"); err != nil || got != (settings{image: "relay:1", networkPolicies: true}) {
		t.Errorf("Settings = %+v, %v", got, err)
	}
	for _, test := range [][3]string{{"", "", imageEnv}, {"ko://example.com/relay", "", imageEnv}, {"relay:1", "manual", attach.ManageSelectorEnv}} {
		if _, err := read(test[0], test[1]); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%q: error %v does not name %s", test[:2], err, test[2])
		}
	}
}
