package handover

import (
	"context"
	"fmt"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// NoteShortages adds a note for each template whose new Revision will not fit
// beside the pods now serving. What the user may not read counts as room.
func (c Cluster) NoteShortages(ctx context.Context, p *Plan) {
	var free []corev1.ResourceList
	for i := range p.Templates {
		e := &p.Templates[i]
		pods := c.livePods(ctx, e.Namespace, serving.ConfigurationLabelKey+"="+e.Name)
		if len(pods) == 0 {
			continue
		}
		if free == nil {
			free = c.freeOnNodes(ctx)
		}
		each := requestsOf(&pods[0])
		room := c.quotaRoom(ctx, e.Namespace, chargesOf(&pods[0]))
		if len(free) > 0 {
			var onNodes int64
			for _, node := range free {
				onNodes += fit(each, node, false)
			}
			room = min(room, onNodes)
		}
		if room < int64(len(pods)) {
			p.note(e.Namespace+"/"+e.Name, shortage(len(pods), room))
		}
	}
}

func shortage(pods int, room int64) string {
	outcome := "The new Revision will take all the traffic with those that fit, and requests will queue until the old pods have gone."
	if room == 0 {
		outcome = "The new Revision cannot start until there is."
	}
	return fmt.Sprintf("It has %s, and there is room for only %d more. %s Make room first, or keep the template.", display.Count(pods, "pod"), room, outcome)
}

// livePods lists the pods that are neither terminating nor finished, or none if it cannot.
func (c Cluster) livePods(ctx context.Context, namespace, selector string) (live []corev1.Pod) {
	pods, err := c.Kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.DeletionTimestamp == nil && !podstate.Finished(pod) {
			live = append(live, *pod)
		}
	}
	return live
}

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return requests
}

// chargesOf is what a pod takes of a quota, under each name that a quota may use.
func chargesOf(pod *corev1.Pod) corev1.ResourceList {
	charges := corev1.ResourceList{"count/pods": *resource.NewQuantity(1, resource.DecimalSI)}
	for name, amount := range requestsOf(pod) {
		charges[name], charges[corev1.DefaultResourceRequestsPrefix+name] = amount, amount
	}
	for name, amount := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		charges["limits."+name] = amount
	}
	return charges
}

// freeOnNodes is what each node has left. Taints and selectors are not looked at, so it errs on the side of room.
func (c Cluster) freeOnNodes(ctx context.Context) []corev1.ResourceList {
	free := []corev1.ResourceList{}
	nodes, err := c.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return free
	}
	byName := map[string]corev1.ResourceList{}
	for i := range nodes.Items {
		node := &nodes.Items[i]
		free, byName[node.Name] = append(free, node.Status.Allocatable), node.Status.Allocatable
	}
	pods := c.livePods(ctx, metav1.NamespaceAll, "")
	for i := range pods {
		subtract(byName[pods[i].Spec.NodeName], requestsOf(&pods[i]))
	}
	return free
}

// quotaRoom is how many more pods the namespace's quotas admit.
func (c Cluster) quotaRoom(ctx context.Context, namespace string, each corev1.ResourceList) int64 {
	room := int64(math.MaxInt64)
	quotas, err := c.Kube.CoreV1().ResourceQuotas(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return room
	}
	for i := range quotas.Items {
		quota := &quotas.Items[i]
		if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
			continue
		}
		subtract(quota.Status.Hard, quota.Status.Used)
		room = min(room, fit(each, quota.Status.Hard, true))
	}
	return room
}

func subtract(from, used corev1.ResourceList) {
	for name, amount := range from {
		amount.Sub(used[name])
		from[name] = amount
	}
}

// fit is how many pods fit in what is left. A resource that is not listed has
// no limit if open is set, and is otherwise lacking.
func fit(each, left corev1.ResourceList, open bool) int64 {
	pods := int64(math.MaxInt64)
	for name, amount := range each {
		if have, listed := left[name]; !amount.IsZero() && (listed || !open) {
			pods = min(pods, max(have.MilliValue(), 0)/amount.MilliValue())
		}
	}
	return pods
}
