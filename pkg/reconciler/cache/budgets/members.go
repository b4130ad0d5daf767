package budgets

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	autoscalingv1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// terms is the limits of a namespace's valid budgets, each with its budget.
type terms struct {
	limits  []allocate.Limit
	budgets []*override.Budget
}

// fill resets a Pool from the caches and one or more budgets, which it sorts.
func (tr *Tracker) fill(pool *engine.Pool, objects []*v1alpha1.ScaleBudget) *account {
	a := &account{pool: pool, members: map[string]bool{}, generations: map[types.UID]int64{}}
	for _, o := range objects {
		a.generations[o.UID] = o.Generation
	}
	namespace, t := objects[0].Namespace, termsOf(objects)
	pods := tr.podsByRevision(namespace)

	var members []allocate.Member
	for _, pa := range tr.oldestFirst(namespace) {
		if pa.Class() != annotation.Class {
			delete(pods, pa.Name)
		} else if d, err := tr.deployments.Deployments(namespace).Get(pa.Spec.ScaleTargetRef.Name); err == nil {
			set, _ := tr.labelsOf(namespace, pa.Labels)
			m := member(pa.Name, pods[pa.Name], t.cost(&d.Spec.Template.Spec, set))
			m.Asked, m.Priority = ptr.Deref(d.Spec.Replicas, 1), t.priority(set)
			members, a.members[pa.Labels[serving.RevisionUID]] = append(members, m), true
			delete(pods, pa.Name)
		}
	}
	pool.Reset(t.limits, append(members, tr.leftovers(pods, &t)...))
	return a
}

// leftovers makes members of the pods of deleted Revisions. A pod does not tell
// its class, nor the labels of a deleted Service, so in doubt it counts.
func (tr *Tracker) leftovers(pods map[string][]*corev1.Pod, t *terms) []allocate.Member {
	var members []allocate.Member
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		pod := pods[name][0]
		set, known := tr.labelsOf(pod.Namespace, pod.Labels)
		if !known {
			set = nil
		}
		members = append(members, member(name, pods[name], t.cost(&pod.Spec, set)))
	}
	return members
}

func (tr *Tracker) oldestFirst(namespace string) []*autoscalingv1alpha1.PodAutoscaler {
	pas, _ := tr.pas.PodAutoscalers(namespace).List(labels.Everything()) // Listing a cache cannot fail.
	slices.SortFunc(pas, func(a, b *autoscalingv1alpha1.PodAutoscaler) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return pas
}

func termsOf(objects []*v1alpha1.ScaleBudget) terms {
	var t terms
	slices.SortFunc(objects, func(a, b *v1alpha1.ScaleBudget) int { return cmp.Compare(a.Name, b.Name) })
	for _, o := range objects {
		parsed, errs := override.ParseBudget(o)
		if errs != nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(parsed.Limits)) {
			t.limits = append(t.limits, allocate.Limit{Name: o.Name, Resource: string(name), Amount: milli(parsed.Limits[name])})
			t.budgets = append(t.budgets, parsed)
		}
	}
	return t
}

// cost is what one pod takes of each limit. A nil set matches every selector.
func (t *terms) cost(spec *corev1.PodSpec, set labels.Set) []int64 {
	cost := make([]int64, len(t.limits))
	for i, limit := range t.limits {
		if set == nil || t.budgets[i].Selector.Matches(set) {
			cost[i] = milli(podRequest(spec, corev1.ResourceName(limit.Resource)))
		}
	}
	return cost
}

// priority is a Revision's lowest among the budgets that cover it.
func (t *terms) priority(set labels.Set) (priority int) {
	for _, b := range t.budgets {
		if b.Selector.Matches(set) {
			priority = max(priority, b.Priority(set))
		}
	}
	return priority
}

func member(name string, pods []*corev1.Pod, cost []int64) allocate.Member {
	m := allocate.Member{Bid: allocate.Bid{Name: name}, Cost: cost}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			m.Terminating++
		} else {
			m.Live++
		}
	}
	return m
}

// podsByRevision returns the pods that hold resources, by their Revision's name.
func (tr *Tracker) podsByRevision(namespace string) map[string][]*corev1.Pod {
	pods, _ := tr.pods.Pods(namespace).List(labels.Everything()) // Listing a cache cannot fail.
	byName := map[string][]*corev1.Pod{}
	for _, pod := range pods {
		if name := pod.Labels[serving.RevisionLabelKey]; !podstate.Finished(pod) {
			byName[name] = append(byName[name], pod)
		}
	}
	return byName
}

// labelsOf adds to a Revision's labels those of its Service, and reports whether that exists.
func (tr *Tracker) labelsOf(namespace string, own labels.Set) (labels.Set, bool) {
	service, err := tr.services.Services(namespace).Get(own[serving.ServiceLabelKey])
	if err != nil {
		return labels.Merge(own, nil), false
	}
	return labels.Merge(own, service.Labels), true
}
