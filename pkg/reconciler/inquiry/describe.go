package inquiry

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	pav1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

const (
	// maxChanges is how many of a Revision's changes an answer holds.
	maxChanges = 500
	// firstSyncWithin is how soon after its creation a Revision is taken up.
	firstSyncWithin = 5 * time.Second
	// maxProblems and maxMessage bound what annotations can add to an answer.
	maxProblems = 10
	maxMessage  = 2000
)

func (a *answerer) describe(pa *pav1alpha1.PodAutoscaler, spec *v1alpha1.ScaleInquirySpec, now time.Time) explain.Revision {
	r, view := explain.Stored(pa), a.fleet.View(pa)
	census := &view.Census
	r.Mode = view.Mode
	r.TrafficPercent = a.traffic(&r)
	r.Unrouted = r.Unrouted && ptr.Deref(r.TrafficPercent, 0) == 0
	r.Pods = explain.Pods{
		Requested: view.Requested, Ready: census.Ready, Unready: census.Unready, Pending: census.Pending, Terminating: census.Terminating,
	}
	for _, pod := range a.fleet.Pods.Of(pa.Labels[serving.RevisionUID]) {
		if boost.Marked(pod) && pod.DeletionTimestamp == nil {
			r.Pods.Boosted++
		}
	}
	if census.Ready < view.Requested {
		r.Pods.Blocked = clip(census.Block.Detail)
	}
	a.addFailure(&r)
	a.addSettings(&r, pa)
	r.Problems = r.Problems[:min(len(r.Problems), maxProblems)]
	for i := range r.Problems {
		r.Problems[i].Message = clip(r.Problems[i].Message)
	}

	if view.Decided {
		r.Rule, r.Decision, r.Unrouted = string(view.Plan.Reason), view.Decision(), view.World.Unrouted
		if spec.Service != "" {
			r.Decision.Steps = view.Steps()
		}
	}
	if e := a.fleet.Engine(view.Mode); e != nil && spec.Service != "" && spec.SinceSeconds > 0 {
		addChanges(&r, e, now.Add(-time.Duration(spec.SinceSeconds)*time.Second), pa.CreationTimestamp.Time)
	}
	return r
}

// addFailure tells of a Revision that Serving has failed, which its PodAutoscaler does not show. The cache keeps only the reason.
func (a *answerer) addFailure(r *explain.Revision) {
	revision, err := a.revisions.Revisions(r.Namespace).Get(r.Name)
	if err != nil {
		return
	}
	if ready := revision.Status.GetCondition(servingv1.RevisionConditionReady); ready.IsFalse() {
		r.Problems = append(r.Problems, explain.Problem{Reason: explain.RevisionFailed, Message: fmt.Sprintf(
			"Serving shows this Revision as failed (%s). See why: kubectl -n %s describe revision %s", ready.Reason, r.Namespace, r.Name)})
	}
}

// addSettings adds what a Revision inherits and, where no condition can tell of them, its settings' problems.
func (a *answerer) addSettings(r *explain.Revision, pa *pav1alpha1.PodAutoscaler) {
	if r.Mode == explain.Other {
		return
	}
	lastGood := a.fleet.Engine(r.Mode).LastGood(engine.Key{Namespace: pa.Namespace, Name: pa.Name}, pa.UID, "")
	resolved := a.fleet.Resolve(pa, lastGood)
	for _, d := range resolved.Inherited {
		r.Defaults = append(r.Defaults, explain.Default{Key: d.Key, Value: d.Value, Source: d.Source.String()})
	}
	if r.Mode == explain.Live {
		if a.fleet.Observing() {
			r.Problems = append(r.Problems, explain.Problem{Reason: "OnlyObserving", Message: "Nothing scales it, as Headroom is installed with mode observe."})
		}
		return
	}
	defaults := slices.DeleteFunc(resolved.Errors, func(p annotation.Problem) bool { return p.Source == annotation.Own })
	for _, p := range append(annotation.Review(pa.Annotations, pa.Spec.ContainerConcurrency, a.fleet.Fallback(pa.Namespace)), defaults...) {
		r.Problems = append(r.Problems, explain.Problem{Reason: "IgnoredAnnotation", Message: p.Message})
	}
}

func addChanges(r *explain.Revision, e *engine.Engine, since, created time.Time) {
	moves, known := e.Moves(engine.Key{Namespace: r.Namespace, Name: r.Name}, since, maxChanges)
	for _, m := range moves {
		r.Changes = append(r.Changes, explain.Change{
			Time: m.At.UTC().Truncate(time.Millisecond), From: m.From, To: m.To,
			Rule: string(m.Reason), By: m.By, Load: ptr.To(explain.Round(m.Load)),
		})
	}
	if known.After(since) && known.After(created.Add(firstSyncWithin)) {
		r.ChangesFrom = ptr.To(known.UTC().Truncate(time.Millisecond))
	}
}

// traffic is the Revision's share of its Service's, or nil without one.
func (a *answerer) traffic(r *explain.Revision) *int64 {
	service, err := a.services.Services(r.Namespace).Get(r.Service)
	if err != nil {
		return nil
	}
	var percent int64
	for _, target := range service.Status.Traffic {
		if target.RevisionName == r.Name {
			percent += ptr.Deref(target.Percent, 0)
		}
	}
	return &percent
}

func clip(text string) string {
	if runes := []rune(text); len(runes) > maxMessage {
		return string(runes[:maxMessage]) + "..."
	}
	return text
}
