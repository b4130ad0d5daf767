package rig

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// dumpLines limits each list in a dump to its newest lines.
const dumpLines = 30

// dump logs the state of the test's namespace, and what Headroom logged about it.
func (r *Rig) dump() {
	ctx, cancel := context.WithTimeout(r.Ctx, 30*time.Second)
	defer cancel()
	kubectl := func(args ...string) string {
		output, err := r.run(ctx, "kubectl", args...)
		if err != nil {
			return err.Error()
		}
		return output
	}
	events := kubectl("events", "--namespace", r.Namespace, "--types=Warning")
	r.T.Log("\n" + strings.Join([]string{
		"--- objects", kubectl("get", "--namespace", r.Namespace, "services.serving.knative.dev,revisions,serverlessservices,deployments,pods"),
		"--- PodAutoscalers", r.describeAutoscalers(ctx),
		"--- replicas asked for", r.replicas.String(),
		"--- warnings", tail(strings.Split(events, "\n")),
		"--- system pods", kubectl("get", "pods", "--namespace", SystemNamespace), kubectl("get", "pods", "--namespace", ServingNamespace),
		"--- Headroom's logs", r.systemLogs(ctx),
	}, "\n"))
}

func (r *Rig) describeAutoscalers(ctx context.Context) string {
	list, err := r.Serving.AutoscalingV1alpha1().PodAutoscalers(r.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	for _, pa := range list.Items {
		fmt.Fprintf(&out, "%s: desired %d, actual %d, %s\n  annotations %v\n  status annotations %v\n  conditions %s\n",
			pa.Name, pa.Status.GetDesiredScale(), pa.Status.GetActualScale(), pa.Spec.Reachability,
			pa.Annotations, pa.Status.Annotations, describeConditions(pa.Status.Conditions))
	}
	return out.String()
}

func (rec *recorder) String() string {
	if rec == nil {
		return ""
	}
	rec.mu.Lock()
	defer rec.mu.Unlock()
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(rec.histories)) {
		fmt.Fprintf(&out, "%s: %s\n", name, rec.histories[name])
	}
	return out.String()
}

// systemLogs returns the lines that mention the test's namespace.
func (r *Rig) systemLogs(ctx context.Context) string {
	pods := r.Kube.CoreV1().Pods(SystemNamespace)
	list, err := pods.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err.Error()
	}
	var out strings.Builder
	for _, pod := range list.Items {
		log, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{SinceTime: &metav1.Time{Time: r.began}}).DoRaw(ctx)
		if err != nil {
			fmt.Fprintf(&out, "%s: %v\n", pod.Name, err)
			continue
		}
		lines := slices.DeleteFunc(strings.Split(string(log), "\n"), func(line string) bool { return !strings.Contains(line, r.Namespace) })
		fmt.Fprintf(&out, "%s:\n%s\n", pod.Name, tail(lines))
	}
	return out.String()
}

func tail(lines []string) string { return strings.Join(lines[max(0, len(lines)-dumpLines):], "\n") }
