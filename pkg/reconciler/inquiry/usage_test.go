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
	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

func stock(string) annotation.Cluster { return annotation.DefaultCluster() }

// usageAnswerer has a Revision for each Service in namespace team, with one annotation.
func usageAnswerer(services map[string][2]string) *answerer {
	pas := newIndexer()
	for service, pair := range services {
		_ = pas.Add(&pav1alpha1.PodAutoscaler{ObjectMeta: metav1.ObjectMeta{
			Namespace: "team", Name: service + "-1", Labels: map[string]string{serving.ServiceLabelKey: service},
			Annotations: map[string]string{pair[0]: pair[1]},
		}})
	}
	idle := engine.New(nil, nil)
	return &answerer{fleet: &fleet.Fleet{Fallback: stock, Live: idle, Shadow: idle, Usage: metering.New(metering.Sources{})}, pas: palisters.NewPodAutoscalerLister(pas)}
}

func askUsage(service, after string) *v1alpha1.ScaleInquiry {
	return &v1alpha1.ScaleInquiry{ObjectMeta: metav1.ObjectMeta{Namespace: "team"}, Spec: v1alpha1.ScaleInquirySpec{Usage: true, Service: service, After: after}}
}

func TestUsageFindsAServiceByAnyOfItsNames(t *testing.T) {
	a := usageAnswerer(map[string][2]string{
		"shop": {autoscaling.ClassAnnotationKey, annotation.Class}, "old": {annotation.ShadowKey, "true"}, "stock": {autoscaling.ClassAnnotationKey, autoscaling.KPA},
	})
	for name, want := range map[string][]string{
		"":       {"old false", "old true", "shop false"},
		"shop":   {"shop false"},
		"shop-1": {"shop false"},
		"stock":  nil,
	} {
		var got []string
		report, _ := a.usage(askUsage(name, ""))
		for _, row := range report.Rows {
			got = append(got, fmt.Sprint(row.Service, " ", row.Modelled))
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

func TestComparisonsCoverEveryServiceInPages(t *testing.T) {
	services := map[string][2]string{"a": {autoscaling.ClassAnnotationKey, annotation.Class}, "b": {autoscaling.ClassAnnotationKey, autoscaling.KPA}}
	for i := range maxRows / 2 {
		services[fmt.Sprint("shop-", i)] = [2]string{annotation.ShadowKey, "true"}
	}
	a := usageAnswerer(services)
	first, more := a.compare(askUsage("", ""))
	second, end := a.compare(askUsage("", more))
	if len(first.Comparisons) != maxRows/2 || len(second.Comparisons) != 2 || end != "" {
		t.Fatalf("the pages have %d and %d, and go on after %q", len(first.Comparisons), len(second.Comparisons), end)
	}
	for i, want := range []usage.Standing{usage.Moved, usage.Unwatched, usage.Shadowed} {
		if got := first.Comparisons[i]; got.Standing != want {
			t.Errorf("%s is %s, want %s", got.Service, got.Standing, want)
		}
	}
}
