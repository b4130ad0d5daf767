//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// TestReportPathFaults breaks each part of the report path in turn. Throughout,
// a KPA Service takes requests without losing one, and one of ours keeps the
// pods that its load needs. During each fault a sleeping KPA Service wakes.
func TestReportPathFaults(t *testing.T) {
	p := &reportPath{Rig: rig.NewSerial(t), activators: 1}
	p.awaitAttached()
	kpa := p.Service("busy-kpa").KPA().Set("max-scale", "1").Submit()
	p.busy = p.Service("busy").Set("target", "1", "target-utilization-percentage", "100").Create()
	kpa.WaitReady()
	kpaLoad := kpa.Loop(1, "sleep=200ms")
	p.busy.Hold(2).WaitServed(2)
	p.busy.Revision.WaitPods(2)
	loaded := time.Now()

	// Steps share the Services, so they are not subtests: one failure ends them all.
	for _, step := range []struct {
		name     string
		run      func()
		restarts int
	}{
		{"a reverted selector", p.revertSelector, 0},
		{"a relay upgrade", p.upgradeRelay, 0},
		{"losing one relay", p.loseOneRelay, 0},
		{"losing both controllers", p.loseControllers, 0},
		{"losing the stock autoscaler", p.loseKPA, 0},
		{"losing both relays", p.loseBothRelays, 1},
		{"ko delete", p.uninstall, 0},
		// Last, because the second activator takes most of a minute to leave.
		{"two activators", p.twoActivators, 0},
	} {
		if step.name == "losing both relays" && !p.Local {
			continue // Only the local cluster can pause a pod.
		}
		p.Logf("%s", step.name)
		p.sleeperKPA, p.sleeper = p.newSleepers()
		served, rollouts := kpaLoad.Completed(), p.kpaRollouts()
		step.run()
		p.awaitAttached()
		p.busy.Revision.WaitCondition("LoadKnown", corev1.ConditionTrue)

		if got := p.kpaRollouts() - rollouts; got != step.restarts {
			t.Fatalf("%s: the stock autoscaler was restarted %d times, want %d", step.name, got, step.restarts)
		}
		if history := p.busy.Revision.History().Since(loaded); slices.Min(history.Counts()) < 2 {
			t.Fatalf("%s: scaled in under steady load: %v", step.name, history)
		}
		if kpaLoad.Completed() == served {
			t.Fatalf("%s: the KPA Service answered nothing", step.name)
		}
	}
}

type reportPath struct {
	*rig.Rig
	activators int
	busy       *rig.Service
	// The sleepers are new for each step, and have never had a pod.
	sleeperKPA, sleeper *rig.Service
	sleepers            int
}

func (p *reportPath) twoActivators() {
	p.T.Cleanup(func() { p.Scale(rig.ServingNamespace, "activator", 1) })
	p.Scale(rig.ServingNamespace, "activator", 2)
	p.activators = 2
	p.awaitAttached()
	p.Eventually("both activators to be in the request path", func() error {
		return rig.Equal(p.endpoints(p.sleeper.Revision.Name), 2)
	})
	// The requests are spread over both, so it takes the reports of both to reach two pods.
	load := p.sleeper.Hold(12)
	p.sleeperKPA.Get("")
	load.WaitServed(12)
	p.sleeper.Revision.WaitReplicas(2)
	load.Set(0)
}

// revertSelector does it as the Service's owner, which changes nothing, and then by hand.
func (p *reportPath) revertSelector() {
	revert := func(manager string) string {
		return p.kubectl("patch", "service", "autoscaler", "--patch", `{"spec":{"selector":{"app":"autoscaler"}}}`,
			"--field-manager", manager, "--output=jsonpath={.spec.selector.app}")
	}
	p.Eventually("the webhook to keep the selector", func() error { return rig.Equal(revert("owner"), "headroom-relay") })
	p.Must(rig.Equal(revert("kubectl-patch"), "autoscaler"))
	p.wakeBoth()
	p.awaitAttached()
	p.Eventually("the stock autoscaler's profiling port to answer through the relay", func() error {
		// Profiling is off, so its answer is 404. With nobody there it would be 503.
		_, err := p.Kube.CoreV1().Services(rig.ServingNamespace).ProxyGet("http", "autoscaler", "8008", "/debug/pprof/", nil).DoRaw(p.Ctx)
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
}

func (p *reportPath) upgradeRelay() {
	holder := p.holdingRelay()
	p.kubectl("rollout", "restart", "deployment", "headroom-relay")
	p.sleeperKPA.Get("")
	p.kubectl("rollout", "status", "deployment", "headroom-relay", "--timeout=2m")
	p.kubectl("wait", "--for=delete", "pod/"+holder, "--timeout=2m")
	p.sleeper.Get("")
}

func (p *reportPath) loseOneRelay() {
	if p.Local {
		p.Signal(rig.ServingNamespace, p.holdingRelay(), "KILL")
	} else {
		p.kubectl("delete", "pod", p.holdingRelay(), "--force")
	}
	p.wakeBoth()
}

func (p *reportPath) loseControllers() {
	scale := func(n int) { p.Scale(rig.SystemNamespace, rig.Controller, n) }
	p.T.Cleanup(func() { scale(2) })
	scale(0)
	p.Eventually("the controllers to go", func() error { return rig.Equal(p.relayTotal("subscribers"), 0) })
	waiting := p.sleeper.Go("")
	p.sleeperKPA.Get("")
	scale(2)
	_, err := waiting()
	p.Must(err)
}

func (p *reportPath) loseKPA() {
	p.T.Cleanup(func() { p.Scale(rig.ServingNamespace, "autoscaler", 1) })
	p.Scale(rig.ServingNamespace, "autoscaler", 0)
	p.Eventually("the stock autoscaler to go", func() error { return rig.Equal(p.relayTotal("upstream_connected"), 0) })
	waiting := p.sleeperKPA.Go("")
	p.sleeper.Get("")
	p.Scale(rig.ServingNamespace, "autoscaler", 1)
	_, err := waiting()
	p.Must(err)
}

// loseBothRelays hangs them, which is worse than killing them: no socket closes.
func (p *reportPath) loseBothRelays() {
	p.forgetAttachment() // Earlier outages would put off the restart.
	p.awaitAttached()
	relays := p.ReadyPodsOf(rig.ServingNamespace, "headroom-relay")
	resume := sync.OnceFunc(func() {
		for _, pod := range relays {
			p.Signal(rig.ServingNamespace, pod, "CONT")
		}
	})
	defer resume()
	for _, pod := range relays {
		p.Signal(rig.ServingNamespace, pod, "STOP")
	}
	if got := p.busy.Revision.WaitCondition("LoadKnown", corev1.ConditionFalse); got.Reason != "ActivatorsUnheard" {
		p.T.Fatalf("LoadKnown is false for the reason %s", got.Reason)
	}
	p.sleeperKPA.Get("")
	p.Must(rig.Equal(p.selector(), "autoscaler"))
	// Nobody tells Headroom of this request: it is served because the activators stay unheard.
	p.sleeper.Get("")
	resume()
}

func (p *reportPath) uninstall() {
	installed := false
	defer func() {
		if !installed {
			p.Install()
		}
	}()
	p.Run("ko", "delete", "-f", "config/", "--ignore-not-found")
	p.Eventually("the controllers to go", func() error { return rig.Equal(p.relayTotal("subscribers"), 0) })
	p.sleeperKPA.Get("")
	installed = true
	p.Install()
	p.sleeper.Get("")
}

func (p *reportPath) newSleepers() (kpa, ours *rig.Service) {
	p.sleepers++
	kpa = p.Service(fmt.Sprint("kpa-", p.sleepers)).KPA().Set("initial-scale", "0").Submit()
	ours = p.Service(fmt.Sprint("ours-", p.sleepers)).Set("initial-scale", "0", "target", "11", "target-utilization-percentage", "100").Create()
	kpa.WaitReady()
	p.Must(rig.Equal(kpa.Revision.Replicas()+ours.Revision.Replicas(), 0))
	return kpa, ours
}

func (p *reportPath) wakeBoth() {
	waiting := p.sleeper.Go("")
	p.sleeperKPA.Get("")
	_, err := waiting()
	p.Must(err)
}

// awaitAttached waits until the whole path is at rest.
func (p *reportPath) awaitAttached() {
	p.Eventually("the relay to be attached", func() error {
		stock, err := p.Kube.CoreV1().Services(rig.ServingNamespace).Get(p.Ctx, "headroom-stock-autoscaler", metav1.GetOptions{})
		if err != nil {
			return err
		}
		got := fmt.Sprintf("selector %s, attached %v, %d relays, %d upstream, %d subscribers, %d activators of %d", p.selector(),
			strings.Contains(stock.Annotations["scaling.headroom.dev/attachment"], `"state":"Attached"`), len(p.ReadyPodsOf(rig.ServingNamespace, "headroom-relay")),
			p.relayTotal("upstream_connected"), p.relayTotal("subscribers"), p.relayTotal("activators"), len(p.ReadyPodsOf(rig.ServingNamespace, "activator")))
		return rig.Equal(got, fmt.Sprintf("selector headroom-relay, attached true, 2 relays, 2 upstream, 4 subscribers, %d activators of %[1]d", p.activators))
	})
}

func (p *reportPath) kubectl(args ...string) string {
	return p.Run("kubectl", append([]string{"--namespace", rig.ServingNamespace}, args...)...)
}

func (p *reportPath) selector() string {
	service, err := p.Kube.CoreV1().Services(rig.ServingNamespace).Get(p.Ctx, "autoscaler", metav1.GetOptions{})
	p.Must(err)
	return service.Spec.Selector["app"]
}

// kpaRollouts rises by one whenever Headroom restarts the stock autoscaler.
func (p *reportPath) kpaRollouts() int {
	deployment, err := p.Kube.AppsV1().Deployments(rig.ServingNamespace).Get(p.Ctx, "autoscaler", metav1.GetOptions{})
	p.Must(err)
	rollouts, err := strconv.Atoi(deployment.Annotations["deployment.kubernetes.io/revision"])
	p.Must(err)
	return rollouts
}

func (p *reportPath) endpoints(service string) int {
	list, err := p.Kube.DiscoveryV1().EndpointSlices(p.Namespace).List(p.Ctx, metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=" + service})
	p.Must(err)
	count := 0
	for _, slice := range list.Items {
		count += len(slice.Endpoints)
	}
	return count
}

// relayGauge is a large negative number for a relay that does not answer, so that no total looks right.
func (p *reportPath) relayGauge(pod, name string) int {
	body, err := p.Kube.CoreV1().Pods(rig.ServingNamespace).ProxyGet("http", pod, "9091", "/metrics", nil).DoRaw(p.Ctx)
	match := regexp.MustCompile(`(?m)^headroom_relay_` + name + ` (\d+)$`).FindSubmatch(body)
	if err != nil || match == nil {
		return -1000
	}
	value, err := strconv.Atoi(string(match[1]))
	p.Must(err)
	return value
}

func (p *reportPath) relayTotal(name string) int {
	total := 0
	for _, pod := range p.ReadyPodsOf(rig.ServingNamespace, "headroom-relay") {
		total += p.relayGauge(pod, name)
	}
	return total
}

// holdingRelay names the relay that the activator is connected to.
func (p *reportPath) holdingRelay() (name string) {
	p.Eventually("a relay to hold the activator", func() error {
		for _, name = range p.ReadyPodsOf(rig.ServingNamespace, "headroom-relay") {
			if p.relayGauge(name, "activators") > 0 {
				return nil
			}
		}
		return errors.New("none does")
	})
	return name
}
