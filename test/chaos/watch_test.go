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

	"github.com/headroom-autoscaler/headroom/test/chaos/history"
	"github.com/headroom-autoscaler/headroom/test/internal/rig"
)

type object = unstructured.Unstructured

// observer is called with the run's lock held.
type observer func(o *object, gone bool)

func resource(group, version, name string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: group, Version: version, Resource: name}
}

// watch records counts and writes, and keeps track of the faults' targets, until ctx ends.
func (r *run) watch(ctx context.Context, services []*rig.Service) {
	var ours []string
	for i, svc := range services {
		if !workloads[i].KPA {
			ours = append(ours, svc.Revision.Name)
		}
	}
	ofOurs := metav1.ListOptions{LabelSelector: serving.RevisionLabelKey + " in (" + strings.Join(ours, ",") + ")"}
	ofRelay := metav1.ListOptions{LabelSelector: "app.kubernetes.io/managed-by=" + controllers}
	named := func(name string) metav1.ListOptions {
		return metav1.ListOptions{FieldSelector: "metadata.name=" + name}
	}
	deployments, pods := resource("apps", "v1", "deployments"), resource("", "v1", "pods")

	// Kubernetes writes the status of Deployments and pods, so only the parts that Headroom writes count.
	generation := func(o *object) string { return strconv.FormatInt(o.GetGeneration(), 10) }
	mark := func(o *object) string { return o.GetAnnotations()["controller.kubernetes.io/pod-deletion-cost"] }
	whole := (*object).GetResourceVersion

	go r.follow(ctx, deployments, r.Namespace, metav1.ListOptions{}, r.noteCount)
	go r.follow(ctx, deployments, r.Namespace, ofOurs, r.noteWrite(generation))
	go r.follow(ctx, pods, r.Namespace, ofOurs, r.noteWrite(mark))
	go r.follow(ctx, resource("autoscaling.internal.knative.dev", "v1alpha1", "podautoscalers"), r.Namespace, ofOurs, r.noteWrite(whole))
	go r.follow(ctx, resource("networking.internal.knative.dev", "v1alpha1", "serverlessservices"), r.Namespace, ofOurs, r.noteWrite(generation))
	go r.follow(ctx, resource("", "v1", "events"), r.Namespace, metav1.ListOptions{FieldSelector: "source=headroom"}, r.noteWrite(whole))
	go r.follow(ctx, deployments, rig.ServingNamespace, ofRelay, r.noteWrite(generation))
	go r.follow(ctx, deployments, rig.ServingNamespace, named("autoscaler"), r.noteWrite(generation))
	go r.follow(ctx, resource("", "v1", "services"), rig.ServingNamespace, metav1.ListOptions{}, r.noteWrite(whole))

	go r.follow(ctx, pods, rig.SystemNamespace, metav1.ListOptions{}, r.noteTarget)
	go r.follow(ctx, pods, rig.ServingNamespace, ofRelay, r.noteTarget)
	go r.follow(ctx, resource("coordination.k8s.io", "v1", "leases"), rig.SystemNamespace, named(rig.LeaseName), r.noteLeader)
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

func (r *run) noteCount(o *object, _ bool) {
	i := slices.IndexFunc(r.history.Services, func(s history.Service) bool { return s.Name == o.GetLabels()[serving.ServiceLabelKey] })
	replicas, _, _ := unstructured.NestedInt64(o.Object, "spec", "replicas") // The API server has defaulted it.
	s := &r.history.Services[i]
	if n := len(s.Counts); n > 0 && s.Counts[n-1].Replicas == int(replicas) {
		return
	}
	// A watch may be late. The API server's own note of the write is never, but is cut to the second.
	count := history.Count{Span: history.Span{From: r.now(), To: r.now()}, Replicas: int(replicas)}
	for _, entry := range o.GetManagedFields() {
		if entry.Manager == "headroom" && len(s.Counts) > 0 {
			count.From = entry.Time.Sub(r.began)
			count.To = min(count.To, count.From+time.Second)
		}
	}
	s.Counts = append(s.Counts, count)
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
