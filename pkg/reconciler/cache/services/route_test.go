package services

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/apis"
	"knative.dev/pkg/configmap"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/servingconfig"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// podless is a Tracker in a cluster whose gradual rollouts take a minute, and in which no Revision has a pod.
func podless(t *testing.T) *Tracker {
	empty := func() cache.Indexer { return cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{}) }
	pods, err := workload.NewPods(empty())
	if err != nil {
		t.Fatal(err)
	}
	return &Tracker{defaults: func(string) annotation.Defaults { return annotation.Defaults{} }, pods: pods, deployments: appslisters.NewDeploymentLister(empty()), settings: servingconfig.New(t.Context(), configmap.NewStaticWatcher(
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "config-autoscaler"}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "config-network"}, Data: map[string]string{"rollout-duration": "60"}},
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "config-deployment"}, Data: map[string]string{"queue-sidecar-image": "queue"}},
	))}
}

func TestRoute(t *testing.T) {
	const (
		latest = "{latestRevision: true, percent: 100}"
		at1    = "{revisionName: r1, latestRevision: true, percent: 100}"
	)
	for name, c := range map[string]struct {
		spec, status string
		// ready is the condition Ready of r1, r2 and so on.
		ready []corev1.ConditionStatus
		want  rollout.Route
	}{
		"a deploy": {latest, at1, []corev1.ConditionStatus{"True", "Unknown"},
			rollout.Route{Present: rollout.Split{"r1": 100}, Latest: 100, Candidates: []string{"r1", "r2"}}},
		"one that is ready before the status says so": {latest, at1, []corev1.ConditionStatus{"True", "True", "Unknown"},
			rollout.Route{Present: rollout.Split{"r1": 100}, Latest: 100, Candidates: []string{"r2", "r3"}}},
		"one that failed and has no pod": {latest, at1, []corev1.ConditionStatus{"True", "False", "Unknown"},
			rollout.Route{Present: rollout.Split{"r1": 100}, Latest: 100, Candidates: []string{"r1", "r3"}}},
		"a serving Revision that has failed since": {latest, "{revisionName: r2, latestRevision: true, percent: 100}", []corev1.ConditionStatus{"True", "False"},
			rollout.Route{Present: rollout.Split{"r2": 100}, Latest: 100, Candidates: []string{"r2"}}},
		"a rollback": {"{revisionName: r1, percent: 100}", "{revisionName: r2, latestRevision: true, percent: 100}", []corev1.ConditionStatus{"True", "True"},
			rollout.Route{Present: rollout.Split{"r2": 100}, Pinned: rollout.Split{"r1": 100}}},
		"another Configuration's part": {"{configurationName: shop, percent: 30}, {configurationName: other, percent: 70}",
			"{revisionName: r1, latestRevision: true, percent: 30}, {revisionName: other-1, latestRevision: true, percent: 70}", []corev1.ConditionStatus{"True"},
			rollout.Route{Present: rollout.Split{"r1": 30}, Latest: 30, Candidates: []string{"r1"}}},
	} {
		var s servingv1.Service
		if err := yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {name: shop}, spec: {traffic: [%s]}, status: {traffic: [%s]}}", c.spec, c.status), &s); err != nil {
			t.Fatal(err)
		}
		revisions := make([]*servingv1.Revision, len(c.ready))
		for i, status := range c.ready {
			revisions[i] = &servingv1.Revision{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("r", i+1)}}
			revisions[i].Status.SetConditions(apis.Conditions{{Type: apis.ConditionReady, Status: status}})
		}
		if c.want.Duration = time.Minute; c.want.Pinned == nil {
			c.want.Pinned = rollout.Split{}
		}
		if diff := cmp.Diff(c.want, podless(t).Route(&s, revisions)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
