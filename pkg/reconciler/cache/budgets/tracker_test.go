package budgets_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/budget"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/budgets"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

// team is a namespace, and a Tracker that follows it.
type team struct {
	*apitest.Server
	t       *testing.T
	tracker *budgets.Tracker

	mu     sync.Mutex
	joined []string
}

func inTeam(t *testing.T, test func(*team)) {
	synctest.Test(t, func(t *testing.T) {
		m := &team{Server: apitest.New(t), t: t}
		m.Start("standby", func(ctx context.Context, objects *shared.Objects) *controller.Impl {
			m.tracker = objects.Budgets
			m.tracker.OnJoin(func(key types.NamespacedName) {
				m.mu.Lock()
				defer m.mu.Unlock()
				m.joined = append(m.joined, key.Name)
			})
			return budget.NewController(ctx, objects)
		})
		test(m)
	})
}

const gpuPod = "{containers: [{name: app, resources: {limits: {example.com/gpu: 2}}}]}"

func (m *team) budget(name, spec string) {
	m.Put("{apiVersion: scaling.headroom.dev/v1alpha1, kind: ScaleBudget, metadata: {namespace: team, name: %s}, spec: {%s}}", name, spec)
}

func (m *team) service(name, labels string) {
	m.Put("{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {namespace: team, name: %s, labels: {%s}}}", name, labels)
}

// revision has the name of its Service, and asks for pods of two GPUs each.
func (m *team) revision(name, class string, pods int) {
	m.Put(`{apiVersion: autoscaling.internal.knative.dev/v1alpha1, kind: PodAutoscaler, spec: {scaleTargetRef: {name: %s}}, metadata: {namespace: team, name: %[1]s,
		labels: {serving.knative.dev/revisionUID: %[1]s, serving.knative.dev/service: %[1]s}, annotations: {autoscaling.knative.dev/class: %s}}}`, name, class)
	m.Put(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: team, name: %s, labels: {serving.knative.dev/revisionUID: %[1]s}},
		spec: {replicas: %d, template: {spec: %s}}}`, name, pods, gpuPod)
}

func (m *team) pod(name, revision, metadata, phase string) {
	m.Put(`{apiVersion: v1, kind: Pod, spec: %s, status: {phase: %s}, metadata: {namespace: team, name: %s, %s
		labels: {serving.knative.dev/revisionUID: %s, serving.knative.dev/revision: %[5]s, serving.knative.dev/service: %[5]s}}}`, gpuPod, phase, name, metadata, revision)
}

// holds checks the GPUs that count against the budget "gpus". The Revision "shop" must exist.
func (m *team) holds(why string, want int64) {
	m.t.Helper()
	time.Sleep(time.Minute)
	if use, _ := m.tracker.Pool("team", "shop").Report("gpus"); len(use) != 1 || use[0].Used != 1000*want {
		m.t.Errorf("%s: the use is %+v, want %d", why, use, want)
	}
}

func TestWhichPodsCount(t *testing.T) {
	inTeam(t, func(m *team) {
		m.budget("gpus", "limits: {example.com/gpu: 100}")
		m.revision("shop", "headroom", 1)
		m.holds("one that was asked for", 2)
		m.pod("a", "shop", "", "Running")
		m.pod("b", "shop", "", "Running")
		m.holds("two that exist", 4)
		m.pod("a", "shop", `deletionTimestamp: "2000-01-01T00:00:00Z",`, "Running")
		m.revision("shop", "headroom", 2)
		m.holds("one that is terminating, and its replacement", 6)
		m.pod("a", "shop", `deletionTimestamp: "2000-01-01T00:00:00Z",`, "Failed")
		m.holds("none that has finished", 4)

		m.revision("blog", "kpa.autoscaling.knative.dev", 1)
		m.pod("c", "blog", "", "Running")
		m.holds("none of another class", 4)
		m.revision("blog", "headroom", 1)
		m.holds("until it changes class", 6)
		m.Delete(apitest.Ref{Resource: "podautoscalers", Namespace: "team", Name: "blog"})
		m.Delete(apitest.Ref{Resource: "deployments", Namespace: "team", Name: "blog"})
		m.holds("one of a deleted Revision", 6)
		m.Delete(apitest.Ref{Resource: "pods", Namespace: "team", Name: "c"})
		m.holds("until it has gone", 4)
	})
}

func TestASelectorFollowsTheServicesLabels(t *testing.T) {
	inTeam(t, func(m *team) {
		m.budget("gpus", "limits: {example.com/gpu: 100}, selector: {matchLabels: {team: ml}}")
		m.revision("shop", "headroom", 3)
		m.service("shop", "team: ml")
		m.holds("it matches", 6)
		m.service("shop", "team: web")
		m.holds("it no longer does", 0)
		m.pod("a", "deleted", "", "Running")
		m.holds("a pod whose Service is gone may have", 2)
	})
}

func TestARevisionObeysEveryValidBudgetAtItsLowestPriority(t *testing.T) {
	inTeam(t, func(m *team) {
		m.budget("gpus", "limits: {example.com/gpu: 8}, priorities: [{matchLabels: {tier: prod}}]")
		m.budget("broken", "limits: {pods: lots}")
		m.service("blog", "tier: batch")
		m.service("shop", "tier: prod, team: ml")
		m.revision("blog", "headroom", 3)
		m.revision("shop", "headroom", 3)
		allows := func(why, want string) {
			m.t.Helper()
			time.Sleep(time.Minute)
			tell := func(a allocate.Allowance) string { return fmt.Sprint(a.By, a.Share) }
			if got := tell(m.tracker.Allowance("team", "blog")) + " " + tell(m.tracker.Allowance("team", "shop")); got != want {
				m.t.Errorf("%s: got %s, want %s", why, got, want)
			}
		}
		allows("production comes first", "gpus1 0")
		m.budget("pods", "limits: {pods: 9}, selector: {matchLabels: {team: ml}}, priorities: [{matchLabels: {tier: none}}]")
		allows("unless another budget ranks it last", "gpus2 gpus2")
		m.revision("blog", "headroom", 0)
		m.budget("pods", "limits: {pods: 1}, selector: {matchLabels: {team: ml}}")
		allows("the tighter budget counts", "0 pods1")
	})
}

func TestRevisionsAreToldOfTheFirstBudgetAndOfTheLast(t *testing.T) {
	inTeam(t, func(m *team) {
		told := func(why string, want ...string) {
			m.t.Helper()
			time.Sleep(time.Minute)
			m.mu.Lock()
			defer m.mu.Unlock()
			if !slices.Equal(m.joined, want) {
				m.t.Errorf("%s: told %v, want %v", why, m.joined, want)
			}
			m.joined = nil
		}
		m.revision("shop", "headroom", 3)
		told("with no budget")
		m.budget("gpus", "limits: {pods: 1}")
		told("the first", "shop")
		pool := m.tracker.Pool("team", "shop")
		m.budget("gpus", "limits: {pods: 2}")
		if told("an edit"); m.tracker.Pool("team", "shop") != pool {
			m.t.Error("the claims were lost with the Pool")
		}
		m.Delete(apitest.Ref{Resource: "scalebudgets", Namespace: "team", Name: "gpus"})
		if told("the last", "shop"); pool.Allowance("shop").By != "" {
			m.t.Error("one that still has the Pool is held back")
		}
	})
}
