package inquiry

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	pav1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/version"
)

// An answer ends with the Revision that takes it past one of these.
const (
	maxAnswerBytes = 256 << 10
	maxScraped     = 64
)

// answerer reads only the namespace that the inquiry is in.
type answerer struct {
	fleet     *fleet.Fleet
	pas       palisters.PodAutoscalerLister
	services  servinglisters.ServiceLister
	revisions servinglisters.RevisionLister
	pod       string
}

func (a *answerer) answer(ctx context.Context, q *v1alpha1.ScaleInquiry) (v1alpha1.ScaleInquiryStatus, error) {
	status := v1alpha1.ScaleInquiryStatus{Phase: explain.Answered}
	answer := explain.Answer{
		Version: explain.Version, Time: time.Now().UTC().Truncate(time.Millisecond), Revisions: []explain.Revision{},
		Controller: &explain.Controller{Version: version.Get(), Pod: a.pod, Observing: a.fleet.Observing()},
	}
	if c := answer.Controller; !c.Observing {
		hearing := a.fleet.Reports.Hearing()
		c.Activators, c.Unheard = hearing.Ready, hearing.Unheard
	}
	var err error
	if q.Spec.Usage && q.Spec.Compare {
		answer.Usage, status.Continue = a.compare(q)
	} else if q.Spec.Usage {
		answer.Usage, status.Continue = a.usage(q)
	} else if status.Continue, err = a.addRevisions(ctx, q, &answer); err != nil {
		return status, err
	}
	encoded, err := json.Marshal(answer)
	status.Answer = &runtime.RawExtension{Raw: encoded}
	return status, err
}

// addRevisions adds a page of them, and returns the last of it if more follow.
func (a *answerer) addRevisions(ctx context.Context, q *v1alpha1.ScaleInquiry, answer *explain.Answer) (more string, err error) {
	size, running := 0, 0
	for _, pa := range a.subjects(q) {
		if size >= maxAnswerBytes || q.Spec.Scrape && running == maxScraped {
			more = answer.Revisions[len(answer.Revisions)-1].Name
			break
		}
		revision := a.describe(pa, &q.Spec, answer.Time)
		encoded, err := json.Marshal(revision)
		if err != nil {
			return "", err
		}
		if size += len(encoded); revision.Pods.Ready > 0 {
			running++
		}
		answer.Revisions = append(answer.Revisions, revision)
	}
	if q.Spec.Scrape {
		a.scrape(ctx, answer.Revisions)
	}
	return more, nil
}

// subjects returns, by name, the PodAutoscalers that an inquiry is about.
func (a *answerer) subjects(q *v1alpha1.ScaleInquiry) []*pav1alpha1.PodAutoscaler {
	all, _ := a.pas.PodAutoscalers(q.Namespace).List(labels.Everything()) // Listing a cache cannot fail.
	all = slices.DeleteFunc(all, func(pa *pav1alpha1.PodAutoscaler) bool {
		return pa.Name <= q.Spec.After || !explain.Asks(q.Spec.Service, pa)
	})
	slices.SortFunc(all, func(a, b *pav1alpha1.PodAutoscaler) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// scrape tries the pods of each Revision that has a ready one. No decision sees the readings.
func (a *answerer) scrape(ctx context.Context, revisions []explain.Revision) {
	var scrapes sync.WaitGroup
	for i := range revisions {
		if r := &revisions[i]; r.Pods.Ready > 0 {
			scrapes.Go(func() {
				round := a.fleet.Scrape(ctx, engine.Key{Namespace: r.Namespace, Name: r.Name})
				r.Scrape = &explain.Scrape{Asked: round.Asked, Answered: round.Answered}
			})
		}
	}
	scrapes.Wait()
}
