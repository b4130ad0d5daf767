package autoscaler

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kuberecord "k8s.io/client-go/tools/record"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/pkg/controller"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

func serverlessService(name string) *netv1alpha1.ServerlessService {
	sks := &netv1alpha1.ServerlessService{}
	sks.Status.InitializeConditions()
	if sks.Status.ServiceName = name; name != "" {
		sks.Status.MarkEndpointsReady()
	}
	return sks
}

// Serving's own code says what each status makes of the Revision.
func TestWhatServingMakesOfTheStatus(t *testing.T) {
	for name, c := range map[string]struct {
		status  engine.Status
		service string
		want    string
	}{
		"starting":                        {engine.Status{Replicas: 1}, "shop", "Ready=Unknown Active=Unknown Queued"},
		"running":                         {engine.Status{Replicas: 1, Phase: lifecycle.Active, Initialized: true}, "shop", "Ready=True Active=True "},
		"asleep":                          {engine.Status{Phase: lifecycle.Inactive, Initialized: true}, "shop", "Ready=True Active=False NoTraffic"},
		"initial-scale 0, no Service yet": {engine.Status{Phase: lifecycle.Inactive, Initialized: true}, "", "Ready=Unknown Active=Unknown "},
		"timed out, never ready":          {engine.Status{Phase: lifecycle.TimedOut}, "shop", "Ready=False Active=False TimedOut"},
		"timed out on waking":             {engine.Status{Phase: lifecycle.TimedOut, Initialized: true}, "shop", "Ready=True Active=False TimedOut"},
	} {
		var pa v1alpha1.PodAutoscaler
		pa.Status.InitializeConditions()
		out := &outcome{Status: c.status}
		out.Gap, out.resolved.Errors = scaler.Unheard, []annotation.Problem{{Message: "bad"}} // Neither may touch Ready.
		markLifecycle(&pa.Status, serverlessService(c.service), out)
		markExplanations(controller.WithEventRecorder(t.Context(), &kuberecord.FakeRecorder{}), &pa, out)

		var revision servingv1.RevisionStatus
		revision.InitializeConditions()
		revision.PropagateAutoscalerStatus(&pa.Status)
		active := revision.GetCondition(servingv1.RevisionConditionActive)
		got := fmt.Sprintf("Ready=%s Active=%s %s", revision.GetCondition(servingv1.RevisionConditionReady).Status, active.Status, active.Reason)
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: the Revision has %s, want %s", name, got, c.want)
		}
	}
}

// Serving names a Revision's Service before it gives it endpoints, and a lagging cache can put a minute between the two.
func TestARevisionIsNotReadyBeforeItsServiceLeadsSomewhere(t *testing.T) {
	unpopulated := func(*netv1alpha1.ServerlessServiceStatus) {}
	activators, pods := (*netv1alpha1.ServerlessServiceStatus).MarkActivatorEndpointsPopulated, (*netv1alpha1.ServerlessServiceStatus).MarkEndpointsReady
	for name, c := range map[string]struct {
		ready    int32
		populate func(*netv1alpha1.ServerlessServiceStatus)
		want     bool
	}{
		"pods, and no endpoints":            {2, unpopulated, false},
		"pods that the activators lack yet": {2, activators, false},
		"pods among the endpoints":          {2, pods, true},
		"no pod, and no endpoints":          {0, unpopulated, false},
		"no pod, behind the activators":     {0, activators, true},
	} {
		sks := serverlessService("")
		sks.Status.ServiceName = "shop"
		c.populate(&sks.Status)
		var status v1alpha1.PodAutoscalerStatus
		status.InitializeConditions()
		markLifecycle(&status, sks, &outcome{Status: engine.Status{Phase: lifecycle.Inactive, Initialized: true}, census: workload.Census{Ready: c.ready}})

		var revision servingv1.RevisionStatus
		revision.InitializeConditions()
		revision.PropagateAutoscalerStatus(&status)
		if got := revision.GetCondition(servingv1.RevisionConditionReady); got.IsTrue() != c.want || got.IsFalse() {
			t.Errorf("%s: the Revision has Ready=%s", name, got.Status)
		}
	}
}

func TestATroubleIsAConditionAndOneEvent(t *testing.T) {
	for want, out := range map[string]outcome{
		"Warning InvalidAnnotation scale-buffer: no. The last good": {resolved: annotation.Resolved{Errors: []annotation.Problem{{Message: "scale-buffer: no"}}}},
		"Warning IgnoredAnnotation panic-window":                    {resolved: annotation.Resolved{Warnings: []annotation.Problem{{Message: "panic-window"}}}},
		"Warning ActivatorsUnheard":                                 {Status: engine.Status{Gap: scaler.Unheard}},
		"Warning ScrapesFailing":                                    {Status: engine.Status{Gap: scaler.Unscraped}},
		"Warning RecordUnreadable":                                  {Status: engine.Status{Unreadable: "it is not a record"}},
		"Warning MaxScale A floor is above a ceiling":               {Status: engine.Status{Verdict: engine.Verdict{Reason: rules.ByMaxScale, Conflict: true}}},
		"Warning QuotaExceeded 4 of 8 pods ready: exceeded quota: team": {
			Status: engine.Status{Replicas: 8},
			census: workload.Census{Ready: 4, Block: workload.Block{Reason: workload.QuotaExceeded, Detail: "exceeded quota: team"}},
		},
	} {
		recorder := kuberecord.NewFakeRecorder(10)
		ctx := controller.WithEventRecorder(t.Context(), recorder)
		var pa v1alpha1.PodAutoscaler
		markExplanations(ctx, &pa, &out)
		first := pa.Status.DeepCopy()
		markExplanations(ctx, &pa, &out)

		if diff := cmp.Diff(first, &pa.Status); diff != "" {
			t.Errorf("%s: a second reconcile changes the status:\n%s", want, diff)
		}
		if n := len(recorder.Events); n != 1 {
			t.Errorf("%s: %d events", want, n)
			continue
		}
		event, shown := <-recorder.Events, false
		for _, c := range pa.Status.Conditions {
			shown = shown || event == "Warning "+c.Reason+" "+c.Message
		}
		if !strings.HasPrefix(event, want) || !shown {
			t.Errorf("want %q; the event is %q, and the conditions %+v", want, event, pa.Status.Conditions)
		}
	}
}
