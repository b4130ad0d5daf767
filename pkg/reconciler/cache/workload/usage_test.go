package workload

import (
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// busyPod requests 200m, and has a 15 s sample of its use, if that is not empty.
type busyPod struct {
	use             string
	ready, sampled  time.Duration
	change          func(*corev1.Pod)
	lacksAContainer bool
}

func cpuOf(quantity string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(quantity)}
}

func (b busyPod) build(name string, now time.Time) (*corev1.Pod, metricsv1beta1.PodMetrics) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}
	pod.Spec.Containers = []corev1.Container{
		{Name: "app", Resources: corev1.ResourceRequirements{Requests: cpuOf("150m")}},
		{Name: "helper", Resources: corev1.ResourceRequirements{Requests: cpuOf("50m")}},
		{Name: "queue-proxy"},
	}
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(now.Add(-b.ready))}}
	if b.change != nil {
		b.change(pod)
	}
	var m metricsv1beta1.PodMetrics
	if b.use != "" {
		m.Name, m.Timestamp, m.Window.Duration = name, metav1.NewTime(now.Add(-b.sampled)), 15*time.Second
		m.Containers = []metricsv1beta1.ContainerMetrics{{Name: "app", Usage: cpuOf(b.use)}, {Name: "queue-proxy", Usage: cpuOf("1")}}
		if !b.lacksAContainer {
			m.Containers = append(m.Containers, metricsv1beta1.ContainerMetrics{Name: "helper", Usage: cpuOf("0")})
		}
	}
	return pod, m
}

func TestOnlyTrustedSamplesCount(t *testing.T) {
	const s = time.Second
	half := busyPod{use: "100m", ready: time.Hour}
	halfAlone := observe.Usage{Used: 50, Measured: 1, Age: 15 * s}
	changed := func(change func(*corev1.Pod)) busyPod { return busyPod{use: "1", ready: time.Hour, change: change} }
	for name, c := range map[string]struct {
		pods   []busyPod
		warmUp time.Duration
		want   observe.Usage
	}{
		"the app's containers are summed": {pods: []busyPod{half, {use: "300m", ready: time.Hour, sampled: 5 * s}}, want: observe.Usage{Used: 200, Measured: 2, Age: 20 * s}},
		"a sample that holds the start":   {pods: []busyPod{half, {use: "1", ready: 14 * s}}, want: halfAlone},
		"a sample that holds the boost":   {pods: []busyPod{half, {use: "1", ready: 44 * s}}, warmUp: 30 * s, want: halfAlone},
		"work that has moved counts once": {pods: []busyPod{{use: "200m", ready: time.Hour, sampled: 10 * s}, {use: "100m", ready: 16 * s}}, want: observe.Usage{Used: 100, Measured: 1, Age: 25 * s}},
		"no sample":                       {pods: []busyPod{half, {ready: time.Hour}}, want: halfAlone},
		"an old sample":                   {pods: []busyPod{half, {use: "1", ready: time.Hour, sampled: 4 * time.Minute}}, want: halfAlone},
		"half a sample":                   {pods: []busyPod{half, {use: "1", ready: time.Hour, lacksAContainer: true}}, want: halfAlone},
		"unready":                         {pods: []busyPod{half, changed(func(p *corev1.Pod) { p.Status.Conditions = nil })}, want: halfAlone},
		"terminating":                     {pods: []busyPod{half, changed(func(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} })}, want: halfAlone},
		"too young for any sample":        {pods: []busyPod{{ready: time.Minute}}},
		"long without any sample":         {pods: []busyPod{{ready: time.Hour}}, want: observe.Usage{Fault: meters[observe.CPUName].noSamples}},
		"a boost that has not been taken back": {
			pods: []busyPod{{use: "100m", ready: time.Hour, change: func(p *corev1.Pod) {
				p.Spec.Containers[0].Resources.Requests = cpuOf("600m")
				state := boost.State{Version: 1, Changes: []boost.Change{{Container: "app", Field: boost.Requests, From: 150, To: 600}}}
				p.Annotations = map[string]string{boost.Annotation: state.Encode()}
			}}},
			want: halfAlone,
		},
		"a container with no request": {
			pods: []busyPod{changed(func(p *corev1.Pod) { p.Spec.Containers[1].Resources.Requests = nil })},
			want: observe.Usage{Fault: meters[observe.CPUName].noRequest},
		},
	} {
		now := time.Now()
		var pods []*corev1.Pod
		var metrics []metricsv1beta1.PodMetrics
		for i, b := range c.pods {
			pod, m := b.build(strconv.Itoa(i), now)
			pods, metrics = append(pods, pod), append(metrics, m)
		}
		got := App{Containers: []string{"app", "helper"}, WarmUp: c.warmUp}.Usage(now, observe.Measure{Name: observe.CPUName, Unit: observe.Percent}, pods, metrics)
		if diff := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, 1e-6), cmpopts.IgnoreFields(observe.Usage{}, "ByPod")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestUseIsInTheMeasuresUnit(t *testing.T) {
	now := time.Now()
	pod, m := busyPod{use: "100m", ready: time.Hour}.build("a", now)
	app, pods := App{Containers: []string{"app"}}, []*corev1.Pod{pod}
	m.Containers[0].Usage[corev1.ResourceMemory] = resource.MustParse("256Mi")
	m.Containers[1].Usage[corev1.ResourceMemory] = resource.MustParse("1Gi")
	usage := func(name string, unit observe.Unit) observe.Usage {
		return app.Usage(now, observe.Measure{Name: name, Unit: unit}, pods, []metricsv1beta1.PodMetrics{m})
	}
	if got := usage(observe.MemoryName, observe.Percent); got.Fault.Reason != observe.NoMemoryRequest {
		t.Errorf("a percentage of no request: %+v", got)
	}
	if bytes, millicores := usage(observe.MemoryName, observe.Bytes), usage(observe.CPUName, observe.Millicores); bytes.ByPod["a"] != 256<<20 || millicores.Used != 100 {
		t.Errorf("got %+v and %+v, want 256Mi and 100m", bytes, millicores)
	}
	pod.Spec.Containers[0].Resources.Requests[corev1.ResourceMemory] = resource.MustParse("1Gi")
	if got := usage(observe.MemoryName, observe.Percent); got.Used != 25 {
		t.Errorf("got %+v, want 25%%", got)
	}
}
