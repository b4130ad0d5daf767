// Package budgets keeps each namespace's engine.Pool in step with its
// ScaleBudgets, Revisions and pods. It writes nothing.
package budgets

import (
	"context"
	"maps"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/injection"
	autoscalingv1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	serviceinformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/service"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	budgetinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scalebudget"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/budget"
	"github.com/headroom-autoscaler/headroom/pkg/internal/engine"
	"github.com/headroom-autoscaler/headroom/pkg/internal/podstate"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/watch"
)

// Books holds a Pool for each namespace that has budgets. It is safe for
// concurrent use once the informers have started.
type Books struct {
	once        sync.Once
	informer    cache.SharedIndexInformer
	budgets     listers.ScaleBudgetLister
	pas         palisters.PodAutoscalerLister
	services    servinglisters.ServiceLister
	deployments appslisters.DeploymentLister
	pods        corelisters.PodLister

	onJoin []func(types.NamespacedName)
	onUse  []func(namespace string)

	// refreshing keeps an older account from replacing a newer one.
	refreshing sync.Mutex
	mu         sync.RWMutex
	accounts   map[string]*account
}

// account is a namespace's Pool, and what it was last Reset with.
type account struct {
	pool *engine.Pool
	// members is the Revisions' UIDs, and generations the budgets'.
	members     map[string]bool
	generations map[types.UID]int64
}

type booksKey struct{}

func init() {
	injection.Default.RegisterInformerFactory(func(ctx context.Context) context.Context {
		return context.WithValue(ctx, booksKey{}, &Books{})
	})
}

// Get returns the process's one Books. It must first be called before the informers start.
func Get(ctx context.Context) *Books {
	b, _ := ctx.Value(booksKey{}).(*Books)
	b.once.Do(func() { b.start(ctx) })
	return b
}

func (b *Books) start(ctx context.Context) {
	budgets, pas, services := budgetinformer.Get(ctx), painformer.Get(ctx), serviceinformer.Get(ctx)
	deployments, pods := deploymentinformer.Get(ctx, serving.RevisionUID), podinformer.Get(ctx, serving.RevisionUID)
	b.informer, b.accounts = budgets.Informer(), map[string]*account{}
	b.budgets, b.pas, b.services, b.deployments, b.pods = budgets.Lister(), pas.Lister(), services.Lister(), deployments.Lister(), pods.Lister()
	queue := watch.Namespaces(ctx, func(namespace string) { b.refresh(namespace) },
		b.informer, pas.Informer(), services.Informer(), deployments.Informer(), pods.Informer())

	watch.On(ctx, b.informer, watch.SpecChanged, func(o *v1alpha1.ScaleBudget) { queue.Add(o.Namespace) })
	watch.On(ctx, deployments.Informer(), watch.SpecChanged, func(d *appsv1.Deployment) { queue.Add(d.Namespace) })
	watch.On(ctx, pas.Informer(),
		func(before, after *autoscalingv1alpha1.PodAutoscaler) bool { return before.Class() != after.Class() },
		func(pa *autoscalingv1alpha1.PodAutoscaler) { queue.Add(pa.Namespace) })
	watch.On(ctx, services.Informer(),
		func(before, after *servingv1.Service) bool { return !maps.Equal(before.Labels, after.Labels) },
		func(s *servingv1.Service) { queue.Add(s.Namespace) })
	watch.On(ctx, pods.Informer(),
		func(before, after *corev1.Pod) bool {
			return before.DeletionTimestamp.IsZero() != after.DeletionTimestamp.IsZero() || podstate.Finished(before) != podstate.Finished(after)
		},
		func(pod *corev1.Pod) { queue.Add(pod.Namespace) })
}

// OnJoin calls changed with each Revision of a namespace that gets its first
// budget or loses its last. It must be called before the informers start.
func (b *Books) OnJoin(changed func(types.NamespacedName)) { b.onJoin = append(b.onJoin, changed) }

// OnUse calls changed, which must not block or use a Pool, with a namespace whose use or
// allowances may have changed. It must be called before the informers start.
func (b *Books) OnUse(changed func(namespace string)) { b.onUse = append(b.onUse, changed) }

// Pool returns the Pool of a Revision's namespace, or nil if it has no budgets.
// The Pool already counts the Revision, so none is scaled outside its budget.
func (b *Books) Pool(namespace, revisionUID string) *engine.Pool {
	return b.current(namespace, func(a *account) bool { return a.members[revisionUID] })
}

// PoolWith is Pool for a budget: the Pool already has its present limits.
func (b *Books) PoolWith(o *v1alpha1.ScaleBudget) *engine.Pool {
	return b.current(o.Namespace, func(a *account) bool { return a.generations[o.UID] >= o.Generation })
}

// Allowance returns how a budget holds a Revision back, as far as is known.
func (b *Books) Allowance(namespace, revision string) budget.Allowance {
	if a := b.latest(namespace); a != nil {
		return a.pool.Allowance(revision)
	}
	return budget.Allowance{}
}

func (b *Books) current(namespace string, recent func(*account) bool) *engine.Pool {
	a := b.latest(namespace)
	if a == nil && watch.Any(b.informer, namespace) || a != nil && !recent(a) {
		a = b.refresh(namespace)
	}
	if a == nil {
		return nil
	}
	return a.pool
}

func (b *Books) latest(namespace string) *account {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.accounts[namespace]
}

// refresh brings a namespace's account up to date. Listing a cache cannot fail.
func (b *Books) refresh(namespace string) *account {
	b.refreshing.Lock()
	defer b.refreshing.Unlock()
	before := b.latest(namespace)
	objects, _ := b.budgets.ScaleBudgets(namespace).List(labels.Everything())
	if before == nil && len(objects) == 0 {
		return nil
	}
	pas, _ := b.pas.PodAutoscalers(namespace).List(labels.Everything())

	var after *account
	switch {
	case len(objects) == 0:
		before.pool.Reset(nil, nil)
	case before == nil:
		after = b.fill(engine.NewPool(func() { b.used(namespace) }), objects, pas)
	default:
		after = b.fill(before.pool, objects, pas)
	}
	b.mu.Lock()
	if b.accounts[namespace] = after; after == nil {
		delete(b.accounts, namespace)
	}
	b.mu.Unlock()

	if before == nil || after == nil {
		for _, pa := range pas {
			for _, changed := range b.onJoin {
				changed(types.NamespacedName{Namespace: namespace, Name: pa.Name})
			}
		}
	}
	b.used(namespace)
	return after
}

func (b *Books) used(namespace string) {
	for _, changed := range b.onUse {
		changed(namespace)
	}
}
