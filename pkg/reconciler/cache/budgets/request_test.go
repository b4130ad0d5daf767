package budgets

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestPodRequest(t *testing.T) {
	const cpu1, cpu3 = "resources: {requests: {cpu: 1}}", "resources: {requests: {cpu: 3}}"
	for text, want := range map[string]int64{
		"containers: [{}]": 0,
		"containers: [{resources: {requests: {cpu: 25m}, limits: {cpu: 1}}}, {resources: {limits: {cpu: 2}}}]": 2025,
		"{initContainers: [{" + cpu3 + "}], containers: [{" + cpu1 + "}], overhead: {cpu: 100m}}":              3100,
		"{initContainers: [{restartPolicy: Always, " + cpu1 + "}], containers: [{" + cpu1 + "}]}":              2000,
		"{initContainers: [{restartPolicy: Always, " + cpu1 + "}, {" + cpu3 + "}], containers: [{}]}":          4000,
		"containers: [{resources: {requests: {cpu: 1E}}}]":                                                     8<<50*1000 + 1,
	} {
		var spec corev1.PodSpec
		if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
			t.Fatal(err)
		}
		if got := milli(podRequest(&spec, corev1.ResourceCPU)); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}
