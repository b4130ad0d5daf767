//go:build e2e

package chaos

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/chaos/history"
	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

type object = unstructured.Unstructured

// observer is called with the run's lock held.
type observer func(o *object, gone bool)

func resource(group, version, name string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: group, Version: version, Resource: name}
}

// watch records counts and writes, and keeps track of the faults' targets, until ctx ends.
func (r *run) watch(ctx context.Context) {
	var ours []string
	for _, w := range workloads {
		if !w.KPA {
			ours = append(ours, w.Name)
		}
	}
	ofOurs := metav1.ListOptions{LabelSelector: serving.ServiceLabelKey + " in (" + strings.Join(ours, ",") + ")"}
	ofRelay := metav1.ListOptions{LabelSelector: "app.kubernetes.io/managed-by=" + controllers}
	byName := func(name string) metav1.ListOptions {
		return metav1.ListOptions{FieldSelector: "metadata.name=" + name}
	}
	deployments, pods := resource("apps", "v1", "deployments"), resource("", "v1", "pods")

	// Kubernetes writes the status of Deployments and pods, so only the parts that Headroom writes count.
	generation := func(o *object) string { return strconv.FormatInt(o.GetGeneration(), 10) }
	mark := func(o *object) string { return o.GetAnnotations()["controller.kubernetes.io/pod-deletion-cost"] }
	whole := (*object).GetResourceVersion

	go r.follow(ctx, deployments, r.Namespace, metav1.ListOptions{}, r.noteCounts)
	go r.follow(ctx, resource(serving.GroupName, "v1", "revisions"), r.Namespace, metav1.ListOptions{}, r.noteReplaced)
	go r.follow(ctx, deployments, r.Namespace, ofOurs, r.noteWrite(generation))
	go r.follow(ctx, pods, r.Namespace, ofOurs, r.noteWrite(mark))
	go r.follow(ctx, resource("autoscaling.internal.knative.dev", "v1alpha1", "podautoscalers"), r.Namespace, ofOurs, r.noteWrite(whole))
	go r.follow(ctx, resource("networking.internal.knative.dev", "v1alpha1", "serverlessservices"), r.Namespace, ofOurs, r.noteWrite(generation))
	go r.follow(ctx, resource("", "v1", "events"), r.Namespace, metav1.ListOptions{FieldSelector: "source=headroom"}, r.noteWrite(whole))
	go r.follow(ctx, deployments, rig.ServingNamespace, ofRelay, r.noteWrite(generation))
	go r.follow(ctx, deployments, rig.ServingNamespace, byName(kpaDeployment), r.noteWrite(generation))
	go r.follow(ctx, deployments, rig.ServingNamespace, byName(kpaDeployment), r.noteRestart())
	go r.follow(ctx, resource("", "v1", "services"), rig.ServingNamespace, metav1.ListOptions{}, r.noteWrite(whole))

	go r.follow(ctx, pods, rig.SystemNamespace, metav1.ListOptions{}, r.noteTarget)
	go r.follow(ctx, pods, rig.ServingNamespace, metav1.ListOptions{}, r.noteTarget)
	go r.follow(ctx, resource("coordination.k8s.io", "v1", "leases"), rig.SystemNamespace, byName(rig.LeaseName), r.noteLeader)
}

// follow is an informer that does not back off: after an outage it must be back before any controller is.
func (r *run) follow(ctx context.Context, kind schema.GroupVersionResource, namespace string, options metav1.ListOptions, observe observer) {
	known := map[string]*object{}
	see := func(o *object, gone bool) {
		if known[o.GetName()] = o; gone {
			delete(known, o.GetName())
		}
		r.record(func(*history.History) {
			if ctx.Err() == nil {
				observe(o, gone)
			}
		})
	}
	client := r.Dynamic.Resource(kind).Namespace(namespace)
	for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		list, err := client.List(ctx, options)
		if err != nil {
			continue
		}
		for name, o := range known {
			if !slices.ContainsFunc(list.Items, func(item object) bool { return item.GetName() == name }) {
				see(o, true)
			}
		}
		for i := range list.Items {
			see(&list.Items[i], false)
		}
		since := options
		since.ResourceVersion = list.GetResourceVersion()
		changes, err := client.Watch(ctx, since)
		if err != nil {
			continue
		}
		for event := range changes.ResultChan() {
			if o, ok := event.Object.(*object); ok && event.Type != watch.Error {
				see(o, event.Type == watch.Deleted)
			}
		}
	}
}

// revision finds the record of the Revision that an object belongs to, or begins it.
func (r *run) revision(o *object, name string) (*history.Service, *history.Revision) {
	service := o.GetLabels()[serving.ServiceLabelKey]
	s := &r.history.Services[slices.IndexFunc(r.history.Services, func(s history.Service) bool { return s.Name == service })]
	i, found := slices.BinarySearchFunc(s.Revisions, name, func(v history.Revision, name string) int { return strings.Compare(v.Name, name) })
	if !found {
		s.Revisions = slices.Insert(s.Revisions, i, history.Revision{Name: name})
	}
	return s, &s.Revisions[i]
}

// noteCounts records the pods that each Revision asks for, and the ready ones of each Service's newest.
func (r *run) noteCounts(o *object, _ bool) {
	s, revision := r.revision(o, o.GetLabels()[serving.RevisionLabelKey])
	now := history.Span{From: r.now(), To: r.now()}
	written := now
	// A watch may be late. The API server's own note of the write is never, but is cut to the second.
	for _, entry := range o.GetManagedFields() {
		if entry.Manager == "headroom" && len(revision.Counts) > 0 {
			written.From = entry.Time.Sub(r.began)
			written.To = min(written.To, written.From+time.Second)
		}
	}
	revision.Counts = appendChange(revision.Counts, history.Count{Span: written, Replicas: number(o, "spec", "replicas")})
	if revision == &s.Revisions[len(s.Revisions)-1] {
		s.Ready = appendChange(s.Ready, history.Count{Span: now, Replicas: number(o, "status", "readyReplicas")})
	}
}

// noteReplaced goes by Serving's own note of when it took a Revision out of the Route, which is never late.
func (r *run) noteReplaced(o *object, _ bool) {
	_, revision := r.revision(o, o.GetName())
	at, err := time.Parse(time.RFC3339, o.GetAnnotations()[serving.RoutingStateModifiedAnnotationKey])
	if revision.Replaced = 0; err == nil && o.GetLabels()[serving.RoutingStateLabelKey] == string(servingv1.RoutingStateReserve) {
		revision.Replaced = at.Sub(r.began)
	}
}

// number reads a field that is left out when it is zero.
func number(o *object, path ...string) int {
	n, _, _ := unstructured.NestedInt64(o.Object, path...)
	return int(n)
}

func appendChange(counts []history.Count, count history.Count) []history.Count {
	if n := len(counts); n > 0 && counts[n-1].Replicas == count.Replicas {
		return counts
	}
	return append(counts, count)
}

// noteRestart takes a new spec of the stock autoscaler for a restart by Headroom: the run itself only deletes its pods.
func (r *run) noteRestart() observer {
	var generation int64
	return func(o *object, _ bool) {
		if generation != 0 && o.GetGeneration() != generation {
			r.history.Restarts = append(r.history.Restarts, r.now())
		}
		generation = o.GetGeneration()
	}
}

// noteWrite records a write whenever a part of an object differs from before.
func (r *run) noteWrite(part func(*object) string) observer {
	last := map[string]string{}
	return func(o *object, gone bool) {
		if name, now := o.GetKind()+"/"+o.GetName(), part(o); !gone && last[name] != now {
			last[name] = now
			r.history.Writes = append(r.history.Writes, history.Write{At: r.now(), Object: name})
		}
	}
}

func (r *run) noteTarget(o *object, gone bool) {
	app := o.GetLabels()["app"]
	if r.pods[app] == nil {
		r.pods[app] = map[string]bool{}
	}
	if r.pods[app][o.GetName()] = true; gone || o.GetDeletionTimestamp() != nil {
		delete(r.pods[app], o.GetName())
	}
}

func (r *run) noteLeader(o *object, _ bool) {
	if holder, _, _ := unstructured.NestedString(o.Object, "spec", "holderIdentity"); holder != "" {
		r.leader, _, _ = strings.Cut(holder, "_")
	}
}
