package cost

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestPricesAsPeopleTypeThem(t *testing.T) {
	used := Of(2*3600, 4)
	for text, want := range map[string]string{
		"0.5":                      "1.00 at 0.50 a pod-hour",
		" $.5/h ":                  "$1.00 at $0.50 a pod-hour",
		"0.001":                    "0.0020 at 0.001 a pod-hour",
		"GPU = 2.50€":              "€20.00 at €2.50 a GPU-hour",
		"pod=1, gpus=2 czk / hour": "18.00 CZK at 1.00 CZK a pod-hour plus 2.00 CZK a GPU-hour",
	} {
		var p Price
		if err := p.Set(text); err != nil || p.Format(p.For(used))+" at "+p.String() != want {
			t.Errorf("%q gives %s at %s and error %v, want %s", text, p.Format(p.For(used)), &p, err, want)
		}
	}
}

func TestDoubtfulPricesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"": "give the price of an hour", "-1": "give the price", "NaN": "give the price", "2/month": "give the price",
		"cpu=1": "give the price", "gpu 2.5": "give the price", "2,50": "decimal point", "0": "above 0", strings.Repeat("9", 400): "at most",
		"1,pod=2": "one price for a pod", "$1,gpu=2 EUR": "one currency",
	} {
		if err := new(Price).Set(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", text, err, want)
		}
	}
}

func TestGPUsLeavesOutWhatIsNoDevice(t *testing.T) {
	limits := func(pairs ...string) corev1.Container {
		list := corev1.ResourceList{}
		for i := 0; i < len(pairs); i += 2 {
			list[corev1.ResourceName(pairs[i])] = resource.MustParse(pairs[i+1])
		}
		return corev1.Container{Resources: corev1.ResourceRequirements{Limits: list}}
	}
	got := GPUs([]corev1.Container{
		limits("cpu", "8", "nvidia.com/gpu", "2", "nvidia.com/gpumem", "3000"),
		limits("amd.com/gpu", "1", "nvidia.com/mig-1g.5gb", "1", "gpu.intel.com/millicores", "500"),
		limits("habana.ai/gaudi", "8", "google.com/tpu", "4", "aws.amazon.com/neuron", "1", "huawei.com/Ascend910", "2"),
		limits("vpc.amazonaws.com/efa", "1", "huawei.com/Ascend910-memory", "32768", "rdma/hca", "1"),
	})
	if got != 19 {
		t.Errorf("got %v GPUs, want 19", got)
	}
}
