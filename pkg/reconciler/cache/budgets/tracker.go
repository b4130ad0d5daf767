// Package budgets keeps each namespace's engine.Pool in step with its
// ScaleBudgets, Revisions and pods. It writes nothing.
package budgets

import (
	"context"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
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
	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// Tracker holds a Pool for each namespace that has budgets. It is safe for
// concurrent use once the informers have started.
type Tracker struct {
	budgets     listers.ScaleBudgetLister
	pas         palisters.PodAutoscalerLister
	services    servinglisters.ServiceLister
	deployments appslisters.DeploymentLister
	pods        corelisters.PodLister
	accounts    *watch.Derived[account]

	onJoin []func(types.NamespacedName)
	onUse  []func(namespace string)
}

// account is a namespace's Pool, and what it was last Reset with.
type account struct {
	pool *engine.Pool
	// members is the Revisions' UIDs, and generations the budgets'.
	members     map[string]bool
	generations map[types.UID]int64
}

// Start returns a Tracker that follows the informers. It must be called before they start.
func Start(ctx context.Context) *Tracker {
	budgets, pas, services := budgetinformer.Get(ctx), painformer.Get(ctx), serviceinformer.Get(ctx)
	deployments, pods := deploymentinformer.Get(ctx, serving.RevisionUID), podinformer.Get(ctx, serving.RevisionUID)
	tr := &Tracker{budgets: budgets.Lister(), pas: pas.Lister(), services: services.Lister(), deployments: deployments.Lister(), pods: pods.Lister()}
	tr.accounts = watch.NewDerived(budgets.Informer(), tr.settle, tr.announce)

	watch.On(ctx, budgets.Informer(), watch.SpecChanged, func(o *v1alpha1.ScaleBudget) { tr.accounts.Queue(o.Namespace) })
	watch.On(ctx, deployments.Informer(), watch.SpecChanged, func(d *appsv1.Deployment) { tr.accounts.Queue(d.Namespace) })
	watch.On(ctx, pas.Informer(),
		func(before, after *autoscalingv1alpha1.PodAutoscaler) bool { return before.Class() != after.Class() },
		func(pa *autoscalingv1alpha1.PodAutoscaler) { tr.accounts.Queue(pa.Namespace) })
	watch.On(ctx, services.Informer(),
		func(before, after *servingv1.Service) bool { return !maps.Equal(before.Labels, after.Labels) },
		func(s *servingv1.Service) { tr.accounts.Queue(s.Namespace) })
	watch.On(ctx, pods.Informer(),
		func(before, after *corev1.Pod) bool {
			return before.DeletionTimestamp.IsZero() != after.DeletionTimestamp.IsZero() || podstate.Finished(before) != podstate.Finished(after)
		},
		func(pod *corev1.Pod) { tr.accounts.Queue(pod.Namespace) })
	go tr.accounts.Run(ctx, budgets.Informer().HasSynced, pas.Informer().HasSynced, services.Informer().HasSynced,
		deployments.Informer().HasSynced, pods.Informer().HasSynced)
	return tr
}

// OnJoin calls changed with each Revision of a namespace that gets its first
// budget or loses its last. It must be called before the informers start.
func (tr *Tracker) OnJoin(changed func(types.NamespacedName)) { tr.onJoin = append(tr.onJoin, changed) }

// OnUse calls changed, which must not block or use a Pool, with a namespace whose use or
// allowances may have changed. It must be called before the informers start.
func (tr *Tracker) OnUse(changed func(namespace string)) { tr.onUse = append(tr.onUse, changed) }

// Pool returns the Pool of a Revision's namespace, or nil if it has no budgets.
// The Pool already counts the Revision, so none is scaled outside its budget.
func (tr *Tracker) Pool(namespace, revisionUID string) *engine.Pool {
	return tr.current(namespace, func(a *account) bool { return a.members[revisionUID] })
}

// PoolWith is Pool for a budget: the Pool already has its present limits.
func (tr *Tracker) PoolWith(o *v1alpha1.ScaleBudget) *engine.Pool {
	return tr.current(o.Namespace, func(a *account) bool { return a.generations[o.UID] >= o.Generation })
}

// Allowance returns how a budget holds a Revision back, as far as is known.
func (tr *Tracker) Allowance(namespace, revision string) allocate.Allowance {
	if a := tr.accounts.Latest(namespace); a != nil {
		return a.pool.Allowance(revision)
	}
	return allocate.Allowance{}
}

func (tr *Tracker) current(namespace string, recent func(*account) bool) *engine.Pool {
	if a := tr.accounts.Current(namespace, recent); a != nil {
		return a.pool
	}
	return nil
}

// settle brings a namespace's account up to date. The Pool stays the same for as long as there is a budget.
func (tr *Tracker) settle(namespace string, before *account) *account {
	objects, _ := tr.budgets.ScaleBudgets(namespace).List(labels.Everything()) // Listing a cache cannot fail.
	switch {
	case len(objects) > 0 && before != nil:
		return tr.fill(before.pool, objects)
	case len(objects) > 0:
		return tr.fill(engine.NewPool(func() { tr.used(namespace) }), objects)
	case before != nil:
		before.pool.Reset(nil, nil)
	}
	return nil
}

// announce tells of a new account.
func (tr *Tracker) announce(namespace string, before, after *account) {
	if before == nil || after == nil {
		for _, pa := range tr.oldestFirst(namespace) {
			for _, changed := range tr.onJoin {
				changed(types.NamespacedName{Namespace: namespace, Name: pa.Name})
			}
		}
	}
	tr.used(namespace)
}

func (tr *Tracker) used(namespace string) {
	for _, changed := range tr.onUse {
		changed(namespace)
	}
}
