package inquiry

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling"
	pav1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

// usageAnswerer has a Revision for each Service in namespace team, with one annotation.
func usageAnswerer(services map[string][2]string) *answerer {
	pas := newIndexer()
	for service, pair := range services {
		_ = pas.Add(&pav1alpha1.PodAutoscaler{ObjectMeta: metav1.ObjectMeta{
			Namespace: "team", Name: service + "-1", Labels: map[string]string{serving.ServiceLabelKey: service},
			Annotations: map[string]string{pair[0]: pair[1]},
		}})
	}
	return &answerer{fleet: &fleet.Fleet{Usage: metering.New(metering.Sources{})}, pas: palisters.NewPodAutoscalerLister(pas)}
}

func askUsage(service, after string) *v1alpha1.ScaleInquiry {
	return &v1alpha1.ScaleInquiry{ObjectMeta: metav1.ObjectMeta{Namespace: "team"}, Spec: v1alpha1.ScaleInquirySpec{Usage: true, Service: service, After: after}}
}

func TestUsageFindsAServiceByAnyOfItsNames(t *testing.T) {
	a := usageAnswerer(map[string][2]string{
		"shop": {autoscaling.ClassAnnotationKey, annotation.Class}, "old": {annotation.ShadowKey, "true"}, "stock": {autoscaling.ClassAnnotationKey, autoscaling.KPA},
	})
	counted := []usage.Row{{Service: "shop", Class: annotation.Class, Requests: 3}, {Service: "deleted", Class: annotation.Class, Requests: 2}}
	for name, want := range map[string][]string{
		"":        {"deleted false 2", "old false 0", "old true 0", "shop false 3"},
		"shop":    {"shop false 3"},
		"shop-1":  {"shop false 3"},
		"deleted": {"deleted false 2"},
		"stock":   nil,
	} {
		var got []string
		for _, row := range slices.SortedFunc(slices.Values(a.asked(askUsage(name, ""), counted)), compareRows) {
			got = append(got, fmt.Sprintf("%s %v %v", row.Service, row.Modelled, row.Requests))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestUsageComesInPagesOfWholeServices(t *testing.T) {
	services := map[string][2]string{"a": {autoscaling.ClassAnnotationKey, annotation.Class}}
	for i := range maxRows {
		services[fmt.Sprint("shop-", i)] = [2]string{annotation.ShadowKey, "true"}
	}
	a := usageAnswerer(services)
	first, more := a.usage(askUsage("", ""))
	second, end := a.usage(askUsage("", more))
	if len(first.Rows) != maxRows+1 || len(second.Rows) != maxRows || end != "" {
		t.Errorf("the pages have %d and %d rows, and go on after %q", len(first.Rows), len(second.Rows), end)
	}
}
