package workload

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// sampleLife is how long a sample counts, and how long a pod may lack one. It
// is three rounds at metrics-server's default resolution.
const sampleLife = 3 * time.Minute

// App says which part of a pod's use of CPU or memory is the Revision's load.
type App struct {
	// Containers are the Revision's own, without queue-proxy or a mesh's sidecar.
	Containers []string
	// WarmUp is how long after Ready a pod still counts as starting.
	WarmUp time.Duration
}

// meter is how one resource is read.
type meter struct {
	resource corev1.ResourceName
	// scale turns a quantity into millicores or bytes, the unit of requests.
	scale float64
	// requests are by container, and without a boost.
	requests             func(*corev1.Pod) map[string]int64
	noRequest, noSamples observe.Fault
}

var meters = map[string]meter{
	observe.CPUName: {
		resource: corev1.ResourceCPU, scale: 1000, requests: boost.BaseRequests,
		noRequest: observe.Fault{Reason: observe.NoCPURequest, Text: "a container has no CPU request to measure against"},
		noSamples: observe.Fault{Reason: observe.NoPodMetrics, Text: "no pod has CPU metrics"},
	},
	observe.MemoryName: {
		resource: corev1.ResourceMemory, scale: 1, requests: memoryRequests,
		noRequest: observe.Fault{Reason: observe.NoMemoryRequest, Text: "a container has no memory request to measure against"},
		noSamples: observe.Fault{Reason: observe.NoPodMetrics, Text: "no pod has memory metrics"},
	},
}

func memoryRequests(pod *corev1.Pod) map[string]int64 {
	requests := map[string]int64{}
	for i := range pod.Spec.Containers {
		c := &pod.Spec.Containers[i]
		requests[c.Name] = c.Resources.Requests.Memory().Value()
	}
	return requests
}

// sample is one pod's use, in the measure's unit.
type sample struct {
	pod            string
	used           float64
	readyAt, began time.Time
}

// Usage sums the use of the ready pods that have a sample to trust: one that
// began after they had finished starting. The measure is CPU or memory.
func (a App) Usage(now time.Time, measure observe.Measure, pods []*corev1.Pod, metrics []metricsv1beta1.PodMetrics) observe.Usage {
	meter := meters[measure.Name]
	byPod := make(map[string]*metricsv1beta1.PodMetrics, len(metrics))
	for i := range metrics {
		byPod[metrics[i].Name] = &metrics[i]
	}
	var samples []sample
	var overdue bool
	for _, pod := range pods {
		if !podstate.Ready(pod) {
			continue
		}
		m := byPod[pod.Name]
		used, sampled := a.used(&meter, m)
		if measure.Unit == observe.Percent {
			requested, ok := a.requested(&meter, pod)
			if !ok {
				return observe.Usage{Fault: meter.noRequest}
			}
			used = observe.FullRequest * used / requested
		}
		readyAt := podstate.ReadySince(pod)
		settledAt := readyAt.Add(a.WarmUp)
		if sampled && now.Sub(m.Timestamp.Time) <= sampleLife && !m.Timestamp.Add(-m.Window.Duration).Before(settledAt) {
			samples = append(samples, sample{pod.Name, used, readyAt, m.Timestamp.Add(-m.Window.Duration)})
		} else if now.Sub(settledAt) > sampleLife {
			overdue = true
		}
	}
	if len(samples) == 0 && overdue {
		return observe.Usage{Fault: meter.noSamples}
	}
	return sum(now, samples)
}

// sum leaves out a pod that joined after another's sample began: that sample
// includes work that has since moved to the newcomer, which would count twice.
func sum(now time.Time, samples []sample) observe.Usage {
	if len(samples) == 0 {
		return observe.Usage{}
	}
	oldest := slices.MinFunc(samples, func(a, b sample) int { return a.began.Compare(b.began) }).began
	u := observe.Usage{Age: max(0, now.Sub(oldest)), ByPod: make(map[string]float64, len(samples))}
	for _, s := range samples {
		if !s.readyAt.After(oldest) {
			u.Add(s.pod, s.used)
		}
	}
	return u
}

// requested returns what the app's containers request, if each does.
func (a App) requested(meter *meter, pod *corev1.Pod) (total float64, ok bool) {
	requests := meter.requests(pod)
	for _, name := range a.Containers {
		if requests[name] <= 0 {
			return 0, false
		}
		total += float64(requests[name])
	}
	return total, total > 0
}

// used returns what the app's containers use, if m has each.
func (a App) used(meter *meter, m *metricsv1beta1.PodMetrics) (total float64, ok bool) {
	if m == nil {
		return 0, false
	}
	found := 0
	for _, c := range m.Containers {
		if usage, has := c.Usage[meter.resource]; has && usage.Sign() >= 0 && slices.Contains(a.Containers, c.Name) {
			total += usage.AsApproximateFloat64() * meter.scale
			found++
		}
	}
	return total, found == len(a.Containers)
}
