package boost

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

// cpuList has no key for 0.
func cpuList(millicores int64) corev1.ResourceList {
	if millicores == 0 {
		return corev1.ResourceList{}
	}
	return corev1.ResourceList{corev1.ResourceCPU: Quantity(millicores)}
}

func container(name string, request, limit int64) corev1.Container {
	c := corev1.Container{Name: name, Resources: corev1.ResourceRequirements{Requests: cpuList(request), Limits: cpuList(limit)}}
	c.Resources.Requests[corev1.ResourceMemory], c.Resources.Limits[corev1.ResourceMemory] = resource.MustParse("1Gi"), resource.MustParse("1Gi")
	return c
}

// newPod is Guaranteed if request equals limit.
func newPod(request, limit int64) *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{container("app", request, limit), container("queue-proxy", 25, 25)}}}
}

func limitRange(item corev1.LimitRangeItem) []*corev1.LimitRange {
	return []*corev1.LimitRange{{ObjectMeta: metav1.ObjectMeta{Name: "lr"}, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}}}
}

func quota(name corev1.ResourceName, hard, used int64, scopes ...corev1.ResourceQuotaScope) []*corev1.ResourceQuota {
	return []*corev1.ResourceQuota{{
		ObjectMeta: metav1.ObjectMeta{Name: "q"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{name: Quantity(hard)}, Scopes: scopes},
		Status:     corev1.ResourceQuotaStatus{Used: corev1.ResourceList{name: Quantity(used)}},
	}}
}

func cpuOf(pod *corev1.Pod) string {
	var parts []string
	for _, c := range pod.Spec.Containers {
		parts = append(parts, fmt.Sprintf("%d/%d", Requests.CPU(&c.Resources), Limits.CPU(&c.Resources)))
	}
	return strings.Join(parts, " ")
}

// admitted returns the pod as the webhook leaves it.
func admitted(in Input) *corev1.Pod {
	g := Plan(in)
	pod := g.Apply(in.Pod).DeepCopy()
	pod.Labels, pod.Annotations = map[string]string{Label: "true"}, map[string]string{Annotation: g.Encode()}
	return pod
}

func TestPlan(t *testing.T) {
	const perContainer, perPod = corev1.LimitTypeContainer, corev1.LimitTypePod
	for name, tc := range map[string]struct {
		change    func(*Input) // From 4x of 100m/200m.
		want, why string
	}{
		"a factor":   {func(*Input) {}, "400/800", ""},
		"a fraction": {func(in *Input) { in.Want.Factor = 1.1 }, "110/220", ""},
		"an amount":  {func(in *Input) { in.Want = annotation.Boost{AddMilli: 500} }, "600/700", ""},

		"no limit":                      {func(in *Input) { in.Pod = newPod(100, 0) }, "400/0", ""},
		"no request either":             {func(in *Input) { in.Pod, in.Want = newPod(0, 0), annotation.Boost{AddMilli: 500} }, "0/0", "no app container"},
		"Guaranteed stays so":           {func(in *Input) { in.Pod, in.Config.Max = newPod(200, 200), 500 }, "500/500", "caps"},
		"Burstable stays so":            {func(in *Input) { in.Config.Max = 300 }, "299/300", "config-boost caps a container at 300m CPU"},
		"a cap between the two":         {func(in *Input) { in.Config.Max = 150 }, "150/200", "caps"},
		"a cap below the pod's request": {func(in *Input) { in.Config.Max = 50 }, "100/200", "caps"},
		"turned off":                    {func(in *Input) { in.Config.Disabled = true }, "100/200", "turns boosts off"},
		"Guaranteed pods are skipped":   {func(in *Input) { in.Pod, in.Config.SkipGuaranteed = newPod(200, 200), true }, "200/200", "Guaranteed"},
		"but no others":                 {func(in *Input) { in.Config.SkipGuaranteed = true }, "400/800", ""},
		"Windows":                       {func(in *Input) { in.Pod.Spec.OS = &corev1.PodOS{Name: corev1.Windows} }, "100/200", "Windows"},
		"pod-level resources":           {func(in *Input) { in.Pod.Spec.Resources = &corev1.ResourceRequirements{Limits: cpuList(900)} }, "100/200", "pod-level"},
		"a resize would restart it": {func(in *Input) {
			in.Pod.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer}}
		}, "100/200", "resized in place"},

		"a container's maximum": {func(in *Input) {
			in.LimitRanges = limitRange(corev1.LimitRangeItem{Type: perContainer, Max: cpuList(500)})
		}, "400/500", "LimitRange lr"},
		"a pod's maximum": {func(in *Input) {
			in.LimitRanges = limitRange(corev1.LimitRangeItem{Type: perPod, Max: cpuList(525)})
		}, "250/500", "LimitRange lr"},
		"a pod's ratio, which the sidecar keeps low": {func(in *Input) {
			in.Want.Factor = 10
			in.LimitRanges = limitRange(corev1.LimitRangeItem{Type: perPod, MaxLimitRequestRatio: cpuList(1800)})
		}, "100/200", "LimitRange lr"},
		"a minimum that only the boost would meet": {func(in *Input) {
			in.LimitRanges = limitRange(corev1.LimitRangeItem{Type: perPod, Min: cpuList(300)})
		}, "100/200", "LimitRange lr"},

		"a roomy quota":              {func(in *Input) { in.Quotas = quota("limits.cpu", 9000, 1000) }, "400/800", ""},
		"half of what is spare":      {func(in *Input) { in.Quotas = quota("limits.cpu", 1825, 1000) }, "250/500", "ResourceQuota q"},
		"a full quota":               {func(in *Input) { in.Quotas = quota("cpu", 1125, 1000) }, "100/200", "ResourceQuota q"},
		"siblings' needs come first": {func(in *Input) { in.Quotas, in.Starting = quota("requests.cpu", 500, 0), 4 }, "100/200", "ResourceQuota q"},
		"a quota for other pods":     {func(in *Input) { in.Quotas = quota("cpu", 1, 0, corev1.ResourceQuotaScopePriorityClass) }, "400/800", ""},
	} {
		in := Input{Pod: newPod(100, 200), Apps: []string{"app"}, Want: annotation.Boost{Factor: 4}}
		tc.change(&in)
		g := Plan(in)
		if got := cpuOf(g.Apply(in.Pod)); got != tc.want+" 25/25" || !strings.Contains(g.Why, tc.why) || (g.Why == "") != (tc.why == "") {
			t.Errorf("%s: got %s because %q, want %s because %q", name, got, g.Why, tc.want, tc.why)
		}
	}
}

func TestABoostIsHarmlessAndReversible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := func(name string) int64 { return rapid.Int64Range(0, 3000).Draw(t, name) }
		request, limit := amount("request"), amount("limit")
		if limit != 0 {
			request = min(request, limit)
		}
		in := Input{Pod: newPod(request, limit), Apps: []string{"app"}, Config: Config{Max: amount("cap")}, Starting: amount("starting") % 5}
		if in.Want.AddMilli = amount("add"); in.Want.AddMilli%2 == 0 {
			in.Want = annotation.Boost{Factor: rapid.Float64Range(1.01, 100).Draw(t, "factor")}
		}
		podMax, hard := 1+3*amount("podMax"), 3*amount("hard")
		in.LimitRanges, in.Quotas = limitRange(corev1.LimitRangeItem{Type: corev1.LimitTypePod, Max: cpuList(podMax)}), quota("requests.cpu", hard, 0)
		original := in.Pod.DeepCopy()

		pod := admitted(in)
		app := &pod.Spec.Containers[0].Resources
		newRequest, newLimit := Requests.CPU(app), Limits.CPU(app)
		switch {
		case newRequest < request, newLimit < limit, (newRequest == 0) != (request == 0), (newLimit == 0) != (limit == 0):
			t.Fatalf("a value was lowered or added: %s", cpuOf(pod))
		case order(pod, "app") != order(original, "app"), guaranteed(&pod.Spec) != guaranteed(&original.Spec):
			t.Fatalf("the QoS class changed: %s", cpuOf(pod))
		case in.Config.Max > 0 && (newRequest > max(request, in.Config.Max) || newLimit > max(limit, in.Config.Max)):
			t.Fatalf("past the cap: %s", cpuOf(pod))
		case cpuOf(pod) != cpuOf(original) && (newRequest+25 > hard || max(newRequest, newLimit)+25 > podMax):
			t.Fatalf("admission would refuse %s", cpuOf(pod))
		}
		if diff := cmp.Diff(original, in.Pod) + cmp.Diff(original.Spec, Base(pod).Spec); diff != "" {
			t.Fatal(diff)
		}
		in.Pod = Base(pod)
		if diff := cmp.Diff(pod, admitted(in)); diff != "" {
			t.Fatalf("a second call differs: %s", diff)
		}
	})
}

func TestASecondCallTakesInAnotherWebhooksChange(t *testing.T) {
	for request, want := range map[int64]string{150: "600/800 25/25", 700: "700/800 25/25"} {
		in := Input{Pod: newPod(100, 200), Apps: []string{"app"}, Want: annotation.Boost{Factor: 4}}
		pod := admitted(in)
		pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = Quantity(request)
		in.Pod = Base(pod)
		if got := cpuOf(admitted(in)); got != want {
			t.Errorf("request %dm: got %s, want %s", request, got, want)
		}
	}
}

func TestBaseRequests(t *testing.T) {
	plain := newPod(100, 200)
	boosted := admitted(Input{Pod: plain, Apps: []string{"app"}, Want: annotation.Boost{Factor: 4}})
	if Marked(plain) || !Marked(boosted) {
		t.Error("the wrong pod is marked")
	}
	for _, pod := range []*corev1.Pod{plain, boosted} {
		if diff := cmp.Diff(map[string]int64{"app": 100, "queue-proxy": 25}, BaseRequests(pod)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestParseConfig(t *testing.T) {
	got, err := ParseConfig(map[string]string{"_example": "x", "enabled": " False", "max-cpu": "2500M\n", "skip-guaranteed-pods": "TRUE"})
	if want := (Config{Disabled: true, Max: 2500, SkipGuaranteed: true}); got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	for key, value := range map[string]string{"max-cpu": "-1", "maxcpu": "1", "enabled": "maybe"} {
		if _, err := ParseConfig(map[string]string{key: value}); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: %s gave %v", key, value, err)
		}
	}
}
