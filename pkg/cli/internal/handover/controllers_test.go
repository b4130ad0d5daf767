package handover

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/test/helpers/memapi"
)

const (
	podStart   = 10 * time.Second
	latestLag  = 3 * time.Second
	ingressLag = 5 * time.Second
)

// controllers is how Serving, the autoscalers and the nodes behave, and what they saw.
type controllers struct {
	defaultClass string
	// load is the pods that a Revision with traffic has, and room how many the nodes hold.
	load, room int
	// crashes fails each new Revision, and unsynced keeps an edit of one from its PodAutoscaler.
	crashes, unsynced bool
	// absent is a class that does not run, and noIngress leaves the traffic where it is.
	absent    string
	noIngress bool

	// tookTraffic is how many ready pods each Revision had when its traffic came, and movedAt when the last did.
	tookTraffic map[string]int
	movedAt     time.Time
	// readySince is when the newest Revision turned ready.
	readySince time.Time
}

// step goes against the flow of a change, so that each controller takes a second.
func (w *world) step() {
	for _, stage := range []struct {
		kind      string
		reconcile func(*memapi.Object)
	}{{"PodAutoscaler", w.scale}, {kindRevision, w.revise}, {kindConfiguration, w.configure}, {kindService, w.route}} {
		for _, o := range w.all(stage.kind) {
			stage.reconcile(o)
		}
	}
}

func (w *world) route(service *memapi.Object) {
	config := w.put(`{apiVersion: serving.knative.dev/v1, kind: Configuration, metadata: {namespace: store, name: %s, labels: {%s: %[1]s}}}`,
		service.GetName(), serving.ServiceLabelKey)
	config.Object["spec"] = service.Object["spec"]
	config.SetGeneration(service.GetGeneration())
	w.api.Put(config)

	latest := text(config, "status.latestReadyRevisionName")
	if latest != text(service, "status.latestReadyRevisionName") {
		w.movedAt = time.Now().Add(ingressLag)
	}
	ready := "Unknown"
	if latest != "" && !time.Now().Before(w.movedAt) && !w.noIngress {
		if ready = "True"; w.tookTraffic[latest] == 0 {
			w.tookTraffic[latest], _ = w.podsIn(latest)
		}
	}
	w.merge(service, `status: {observedGeneration: %d, latestReadyRevisionName: %q, conditions: [{type: Ready, status: %q}]}`, service.GetGeneration(), latest, ready)
}

func (w *world) configure(config *memapi.Object) {
	name := fmt.Sprint(config.GetName(), "-", config.GetGeneration())
	revision := w.get(kindRevision, name)
	if revision == nil {
		revision = w.put(`{apiVersion: serving.knative.dev/v1, kind: Revision, metadata: {namespace: store, name: %s, annotations: %s, labels: {%s: %s, %s: %[4]s}}}`,
			name, flow(templateOf(config)), serving.ServiceLabelKey, config.GetName(), serving.ConfigurationLabelKey)
	}
	w.merge(config, `status: {latestCreatedRevisionName: %s}`, name)
	if text(revision, "status.verdict") != "True" {
		w.readySince = time.Now()
	} else if time.Since(w.readySince) >= latestLag {
		w.merge(config, `status: {latestReadyRevisionName: %s}`, name)
	}
}

// revise passes a Revision's annotations on, and calls it ready while it has the pods of its min-scale, or traffic.
func (w *world) revise(revision *memapi.Object) {
	name, annotations := revision.GetName(), revision.GetAnnotations()
	pa := w.get("PodAutoscaler", name)
	if pa == nil {
		// Serving gives a class that it does not know the empty metric.
		class := cmp.Or(annotations[autoscaling.ClassAnnotationKey], w.defaultClass)
		metric := map[string]string{autoscaling.KPA: autoscaling.Concurrency, autoscaling.HPA: autoscaling.CPU}[class]
		pa = w.put(`{apiVersion: autoscaling.internal.knative.dev/v1alpha1, kind: PodAutoscaler, spec: {scaleTargetRef: {name: %s}},
			metadata: {namespace: store, name: %[1]s, uid: %[1]s, labels: %s, annotations: %s}}`, name, flow(revision.GetLabels()), flow(keys("class="+class+" metric="+metric)))
	}
	if was := pa.GetAnnotations(); !w.unsynced {
		next := pa.DeepCopy()
		synced := keys("class=" + was[autoscaling.ClassAnnotationKey] + " metric=" + was[autoscaling.MetricAnnotationKey])
		maps.Copy(synced, annotations)
		if next.SetAnnotations(synced); w.admit(w.t.Context(), pa, next) == nil {
			w.api.Put(next)
		}
	}

	status, reason := "Unknown", "Deploying"
	switch ready, homeless := w.podsIn(name); {
	case w.tookTraffic[name] > 0, text(w.get(kindConfiguration, "shop"), "status.latestReadyRevisionName") == name, ready >= floorOf(annotations) && !w.crashes:
		status, reason = "True", ""
	case w.crashes && ready > 0:
		status, reason = "False", "ExitCode1"
	case homeless > 0 && ready == 0:
		status, reason = "False", "Unschedulable"
	}
	w.merge(revision, `status: {verdict: %q, observedGeneration: 1, conditions: [{type: Ready, status: %[1]q, reason: %q}]}`, status, reason)
}

func floorOf(annotations map[string]string) int {
	floor, _ := strconv.Atoi(annotations[autoscaling.MinScaleAnnotationKey]) // With none, it is 0.
	return max(floor, 1)
}

// scale is each class, and the Deployment under it.
func (w *world) scale(pa *memapi.Object) {
	name := pa.GetName()
	switch class := pa.GetAnnotations()[autoscaling.ClassAnnotationKey]; class {
	case w.absent:
	case autoscaling.KPA:
		w.put(`{apiVersion: autoscaling.internal.knative.dev/v1alpha1, kind: Metric, metadata: {namespace: store, name: %s}}`, name)
	case autoscaling.HPA:
		w.put(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: store, name: %s,
			ownerReferences: [{kind: PodAutoscaler, name: %[1]s, uid: %[1]s, controller: true}]}}`, name)
	case annotation.Class:
		w.merge(pa, `status: {conditions: [{type: Active, status: "True"}, {type: Decided, status: "True"}]}`)
	}

	want := floorOf(pa.GetAnnotations())
	if w.tookTraffic[name] > 0 {
		want = max(want, w.load)
	}
	for i := range want {
		w.run(name, fmt.Sprint(name, "-pod", i))
	}
	for i := want; w.get("Pod", fmt.Sprint(name, "-pod", i)) != nil; i++ {
		w.api.Delete(memapi.KeyOf(w.get("Pod", fmt.Sprint(name, "-pod", i))))
	}
	ready, _ := w.podsIn(name)
	w.merge(pa, `status: {actualScale: %d}`, ready)
}

// run takes a pod one step towards being ready.
func (w *world) run(revision, name string) {
	pod := w.put(`{apiVersion: v1, kind: Pod, metadata: {namespace: store, name: %s, labels: {%s: %s, %s: shop}},
		spec: {containers: [{resources: {requests: {cpu: "1"}, limits: {cpu: "2"}}}]}}`, name, serving.RevisionLabelKey, revision, serving.ConfigurationLabelKey)
	placed := 0
	for _, other := range w.all("Pod") {
		if text(other, "spec.nodeName") != "" {
			placed++
		}
	}
	switch started, err := time.Parse(time.RFC3339, text(pod, "status.startTime")); {
	case err == nil && time.Since(started) >= podStart:
		w.merge(pod, `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	case err == nil:
	case placed < w.room:
		w.merge(pod, `{spec: {nodeName: node}, status: {phase: Pending, startTime: %q, conditions: []}}`, time.Now().Format(time.RFC3339))
	default:
		w.merge(pod, `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`)
	}
}

func (w *world) podsIn(revision string) (ready, homeless int) {
	for _, pod := range w.all("Pod") {
		switch {
		case pod.GetLabels()[serving.RevisionLabelKey] != revision:
		case text(pod, "status.phase") == "Running":
			ready++
		case text(pod, "spec.nodeName") == "":
			homeless++
		}
	}
	return ready, homeless
}
