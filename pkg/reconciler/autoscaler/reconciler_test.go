package autoscaler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	kuberecord "k8s.io/client-go/tools/record"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/pkg/apis"
	"knative.dev/pkg/controller"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/platform"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/source"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

// The objects of the Revision team/shop, which has a concurrency of 1.
const (
	identity    = `namespace: team, labels: {serving.knative.dev/revision: shop, serving.knative.dev/revisionUID: shop}`
	initialized = `{type: ScaleTargetInitialized, status: "True"}`
	awake       = initialized + `, {type: Active, status: "True"}`
	asleep      = initialized + `, {type: Active, status: "False", reason: NoTraffic}`
	readySKS    = `{apiVersion: networking.internal.knative.dev/v1alpha1, kind: ServerlessService,
		metadata: {name: shop, ` + identity + `, ownerReferences: [{apiVersion: autoscaling.internal.knative.dev/v1alpha1, kind: PodAutoscaler, name: shop, uid: shop, controller: true}]},
		spec: {mode: Proxy}, status: {serviceName: shop, privateServiceName: shop-private, conditions: [{type: Ready, status: "True"}]}}`
)

// podAutoscaler takes annotations as "key=value", without their prefix.
func podAutoscaler(conditions string, annotations ...string) string {
	pairs := []string{"class=headroom", "target-utilization-percentage=100"}
	for _, a := range annotations {
		key, _, _ := strings.Cut(a, "=")
		pairs = append(slices.DeleteFunc(pairs, func(p string) bool { return strings.HasPrefix(p, key+"=") }), a)
	}
	for i, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		pairs[i] = fmt.Sprintf("autoscaling.knative.dev/%s: %q", key, value)
	}
	return fmt.Sprintf(`{apiVersion: autoscaling.internal.knative.dev/v1alpha1, kind: PodAutoscaler, metadata: {name: shop, %s, annotations: {%s}},
		spec: {containerConcurrency: 1, scaleTargetRef: {name: shop-deployment}}, status: {observedGeneration: 1, conditions: [%s]}}`,
		identity, strings.Join(pairs, ", "), conditions)
}

func revision(routingState string) string {
	return fmt.Sprintf(`{apiVersion: serving.knative.dev/v1, kind: Revision,
		metadata: {namespace: team, name: shop, labels: {serving.knative.dev/routingState: %s}}, spec: {containers: [{name: app}]}}`, routingState)
}

func deployment(replicas int) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: shop-deployment, %s}, spec: {replicas: %d}}`, identity, replicas)
}

func pod(name, status string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, %s}, status: {phase: Running, podIP: address, %s}}`, name, identity, status)
}

var (
	readyPod    = pod("a", `conditions: [{type: Ready, status: "True"}]`)
	crashingPod = pod("a", `containerStatuses: [{name: app, restartCount: 3, lastState: {terminated: {exitCode: 7}}}]`)
)

// result is what a Revision has come to.
type result struct {
	// Replicas is the Deployment's count, and Desired the one in the PodAutoscaler's status; -1 is none.
	Replicas, Desired int32
	// Mode is the ServerlessService's, and Active that condition's status and reason.
	Mode, Active string
	// Warnings are "type reason: message" of each condition that warns, and Events the reasons of the events.
	Warnings, Events []string
}

type reconcileCase struct {
	objects []string
	// inFlight is reported each second.
	inFlight float64
	// refused is a resource that cannot be written.
	refused string
	lacks   platform.Lacks
	standby bool
	after   time.Duration
	want    result
}

func TestReconcile(t *testing.T) {
	running := func(annotations ...string) []string {
		return []string{podAutoscaler(awake, annotations...), deployment(1), readyPod, readySKS}
	}
	for name, c := range map[string]reconcileCase{
		"no Deployment yet": {
			objects: []string{podAutoscaler("")},
			want:    result{Replicas: -1, Desired: -1, Active: "Unknown Queued"},
		},
		"a new Revision gets its ServerlessService and its floor": {
			objects: []string{podAutoscaler("", "min-scale=2"), deployment(1)},
			want:    result{Replicas: 2, Desired: 2, Mode: "Proxy", Active: "Unknown Queued", Events: []string{"Scaled"}},
		},
		"its first pod makes it active": {
			objects: []string{podAutoscaler(""), deployment(1), readyPod, readySKS},
			want:    result{Replicas: 1, Desired: 1, Mode: "Proxy", Active: "True "},
		},
		"a sleeper stays asleep": {
			objects: []string{podAutoscaler(asleep), deployment(0), readySKS}, after: time.Hour,
			want: result{Mode: "Proxy", Active: "False NoTraffic"},
		},
		"requests wake it": {
			objects: []string{podAutoscaler(asleep), deployment(0), readySKS}, inFlight: 3,
			want: result{Replicas: 3, Desired: 3, Mode: "Proxy", Active: "Unknown Queued", Events: []string{"Scaled"}},
		},
		"with no burst capacity the activator leaves the path": {
			objects: running("target-burst-capacity=0"), inFlight: 1,
			want: result{Replicas: 1, Desired: 1, Mode: "Serve", Active: "True "},
		},
		"an unrouted Revision has no floor": {
			objects: []string{podAutoscaler(asleep, "min-scale=2"), deployment(0), readySKS, revision("reserve")},
			want:    result{Mode: "Proxy", Active: "False NoTraffic"},
		},
		"a bad annotation leaves the others in force": {
			objects: running("min-scale=2", "scale-buffer=many"),
			want: result{
				Replicas: 2, Desired: 2, Mode: "Proxy", Active: "Unknown Queued", Events: []string{"InvalidAnnotation", "Scaled"},
				Warnings: []string{"SettingsValid InvalidAnnotation: "},
			},
		},
		"another class is left alone": {
			objects: []string{podAutoscaler("", "class=kpa.autoscaling.knative.dev", "min-scale=2"), deployment(1)}, inFlight: 3,
			want: result{Replicas: 1, Desired: -1},
		},
		"a standby writes nothing": {
			objects: []string{podAutoscaler("", "min-scale=2"), deployment(1)}, inFlight: 3, standby: true,
			want: result{Replicas: 1, Desired: -1},
		},
		"a crash loop": {
			objects: []string{podAutoscaler(""), deployment(1), crashingPod, readySKS},
			want: result{
				Replicas: 1, Desired: 1, Mode: "Proxy", Active: "Unknown Queued", Events: []string{"CrashLooping"},
				Warnings: []string{"PodsObtained CrashLooping: 0 of 1 pod ready: container app exits with code 7"},
			},
		},
		"a crash loop past the progress deadline": {
			objects: []string{podAutoscaler("", "min-scale=1"), deployment(1), crashingPod, readySKS}, after: 11 * time.Minute,
			want: result{
				Mode: "Proxy", Active: "False TimedOut", Events: []string{"CrashLooping", "Scaled"},
				Warnings: []string{"Active TimedOut: No pod became ready within the progress deadline: container app exits with code 7"},
			},
		},
		"the Deployment's writes are refused": {
			objects: running(), inFlight: 3, refused: "deployments", after: 10 * time.Minute,
			want: result{
				Replicas: 1, Desired: 1, Mode: "Proxy", Active: "True ", Events: []string{"WriteRefused"},
				Warnings: []string{"WritesAccepted WriteRefused: The Deployment stays at 1 pod, and should have 3: deployments is forbidden"},
			},
		},
		"the ServerlessService's are": {
			objects: []string{podAutoscaler(""), deployment(1)}, refused: "serverlessservices",
			want: result{
				Replicas: 1, Desired: -1, Active: "Unknown ", Events: []string{"InternalError", "WriteRefused"},
				Warnings: []string{"WritesAccepted WriteRefused: The ServerlessService cannot be written: "},
			},
		},
		"resource definitions are missing": {
			objects: running(), inFlight: 2, lacks: platform.Lacks{Overrides: true, Budgets: true},
			want: result{
				Replicas: 2, Desired: 2, Mode: "Proxy", Active: "True ", Events: []string{"ResourceMissing", "Scaled"},
				Warnings: []string{"ClusterSupported ResourceMissing: The cluster does not define scaleoverrides, scalebudgets, and"},
			},
		},
		"Serving is too old": {
			objects: running(), lacks: platform.Lacks{OldServing: "1.20.3"},
			want: result{
				Replicas: 1, Desired: 1, Mode: "Proxy", Active: "True ", Events: []string{"ServingTooOld"},
				Warnings: []string{"ClusterSupported ServingTooOld: Headroom needs Knative Serving 1.21 or later, and this is 1.20.3."},
			},
		},
		"Kubernetes is too old for a boost": {
			objects: running("startup-cpu-boost=2x"), lacks: platform.Lacks{Resize: true},
			want: result{
				Replicas: 1, Desired: 1, Mode: "Proxy", Active: "True ", Events: []string{"KubernetesTooOld"},
				Warnings: []string{"ClusterSupported KubernetesTooOld: Pods start without their CPU boost"},
			},
		},
		"which is nothing to a Revision that asks for none": {
			objects: running(), lacks: platform.Lacks{Resize: true},
			want: result{Replicas: 1, Desired: 1, Mode: "Proxy", Active: "True "},
		},
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, c.run) })
	}
}

func (c reconcileCase) run(t *testing.T) {
	server, recorder := apitest.New(t), kuberecord.NewFakeRecorder(1000)
	for _, object := range append([]string{revision("active")}, c.objects...) {
		server.Put("%s", object)
	}
	server.Refuse(c.refused, true)
	var objects *shared.Objects
	replica := server.Start("a", func(ctx context.Context, o *shared.Objects) *controller.Impl {
		ctx, objects = controller.WithEventRecorder(ctx, recorder), o
		objects.Platform.Update(func(l *platform.Lacks) { *l = c.lacks })
		hands := newCluster(ctx, objects)
		hands.leads = func(string) bool { return !c.standby }
		hands.whileLeading = func(_ string, do func() error) error { return do() }
		hands.read = func(context.Context, source.Pods) source.Round { return source.Round{} }
		return newController(ctx, objects, hands)
	})
	objects.Fleet.Live.SetUnheard(false)
	if !c.standby {
		replica.Promote()
	}
	for range cmp.Or(c.after, 20*time.Second) / time.Second {
		time.Sleep(time.Second)
		objects.Fleet.Live.Report(shop, observe.Report{Source: "activator", Concurrency: c.inFlight})
	}
	synctest.Wait()

	got := read(server, recorder)
	for i, warning := range got.Warnings {
		if i < len(c.want.Warnings) && strings.HasPrefix(warning, c.want.Warnings[i]) {
			got.Warnings[i] = c.want.Warnings[i]
		}
	}
	if diff := gocmp.Diff(c.want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	server.Writes()
	time.Sleep(time.Second)
	synctest.Wait()
	if writes := server.Writes(); c.refused == "" && len(writes) > 0 {
		t.Errorf("at rest it writes %v", writes)
	}
}

func read(server *apitest.Server, recorder *kuberecord.FakeRecorder) result {
	ref := func(resource, name string) apitest.Ref {
		return apitest.Ref{Resource: resource, Namespace: shop.Namespace, Name: name}
	}
	status := apitest.Get[v1alpha1.PodAutoscaler](server, ref("podautoscalers", "shop")).Status
	got := result{Replicas: -1, Desired: status.GetDesiredScale()}
	if d := ref("deployments", "shop-deployment"); server.Has(d) {
		got.Replicas = *apitest.Get[appsv1.Deployment](server, d).Spec.Replicas
	}
	if sks := ref("serverlessservices", "shop"); server.Has(sks) {
		got.Mode = string(apitest.Get[netv1alpha1.ServerlessService](server, sks).Spec.Mode)
	}
	for _, c := range status.Conditions {
		isActive := c.Type == v1alpha1.PodAutoscalerConditionActive
		if isActive {
			got.Active = fmt.Sprint(c.Status, " ", c.Reason)
		}
		if c.Severity == apis.ConditionSeverityWarning || isActive && c.Reason == reasonTimedOut {
			got.Warnings = append(got.Warnings, fmt.Sprintf("%s %s: %s", c.Type, c.Reason, c.Message))
		}
	}
	for len(recorder.Events) > 0 {
		got.Events = append(got.Events, strings.Fields(<-recorder.Events)[1])
	}
	slices.Sort(got.Events)
	got.Events = slices.Compact(got.Events)
	return got
}
