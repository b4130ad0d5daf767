package inquire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

// Finding is an Answer, and what it lacks.
type Finding struct {
	*explain.Answer
	// Notes tell of what the user's rights left out. That is no failure.
	Notes []string
	// Failure is why there are no live figures, though there should be.
	Failure error
}

// Find is Ask, but with no live figures it falls back on the PodAutoscalers' status:
// it is when the controller is down that people most want to know the count.
func (c *Client) Find(ctx context.Context, namespace string, spec v1alpha1.ScaleInquirySpec) (f Finding, err error) {
	f.Answer, err = c.Ask(ctx, namespace, spec)
	switch {
	case err == nil:
		return f, nil
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		f.Notes = []string{fmt.Sprintf("No live figures: namespace %s is being deleted.", namespace)}
	case apierrors.IsForbidden(err):
		f.Notes = []string{fmt.Sprintf("No live figures: you may not create ScaleInquiries in %s. The ClusterRole headroom-explain allows it.", namespace)}
	case IsMissingNamespace(err):
		return f, err
	case apierrors.IsNotFound(err):
		f.Failure = fmt.Errorf("no live figures: %w", errNotInstalled)
	case errors.Is(err, errNoAnswer):
		f.Failure = fmt.Errorf("no live figures: %w; see 'kn-headroom doctor'", err)
	case errors.Is(err, ErrRefused):
		f.Failure = fmt.Errorf("no live figures: %w", err)
	default:
		return f, err
	}
	if f.Answer, err = c.stored(ctx, namespace, spec.Service); err != nil {
		return f, errors.Join(f.Failure, err)
	}
	return f, nil
}

// stored makes an Answer from the PodAutoscalers of a namespace, or with none, of all.
func (c *Client) stored(ctx context.Context, namespace, name string) (*explain.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, max(c.Timeout, DefaultTimeout))
	defer cancel()
	pas, err := c.PodAutoscalers.PodAutoscalers(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	answer := &explain.Answer{Version: explain.Version, Time: time.Now().UTC().Truncate(time.Millisecond), Revisions: []explain.Revision{}}
	for i := range pas.Items {
		if pa := &pas.Items[i]; explain.Asks(name, pa) {
			answer.Revisions = append(answer.Revisions, explain.Stored(pa))
		}
	}
	slices.SortFunc(answer.Revisions, func(a, b explain.Revision) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return answer, nil
}

// Recall adds, from events, the changes that the controller does not remember.
func (c *Client) Recall(ctx context.Context, f *Finding, since time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, max(c.Timeout, DefaultTimeout))
	defer cancel()
	for i := range f.Revisions {
		r := &f.Revisions[i]
		if r.Mode == explain.Live && f.Controller == nil {
			r.ChangesFrom = &f.Time
		}
		if r.Mode != explain.Live || r.ChangesFrom == nil {
			continue
		}
		events, err := c.Events.Events(r.Namespace).List(ctx, metav1.ListOptions{
			FieldSelector: "reason=" + explain.ScaledReason + ",involvedObject.name=" + r.Name,
		})
		if err != nil {
			f.Notes = append(f.Notes, fmt.Sprintf("No older changes of %s: %v.", r.Name, err))
			continue
		}
		r.Recall(events.Items, f.Time.Add(-since))
	}
}

// FindEverywhere asks in each namespace that has a Revision, as a default may shadow any. A refusal is
// only a note. After any other Failure the rest make do with their stored status, and so do not each wait.
func (c *Client) FindEverywhere(ctx context.Context) (Finding, error) {
	stored, err := c.stored(ctx, "", "")
	if err != nil {
		return Finding{}, err
	}
	var namespaces []string
	byNamespace := map[string][]explain.Revision{}
	for _, r := range stored.Revisions {
		namespaces, byNamespace[r.Namespace] = append(namespaces, r.Namespace), append(byNamespace[r.Namespace], r)
	}
	namespaces = slices.Compact(namespaces)

	found := make([]Finding, len(namespaces))
	group, asking := errgroup.WithContext(ctx)
	group.SetLimit(NamespacesAtOnce)
	for i, namespace := range namespaces {
		group.Go(func() (err error) {
			found[i], err = c.Find(asking, namespace, v1alpha1.ScaleInquirySpec{})
			if errors.Is(found[i].Failure, ErrRefused) && err == nil {
				found[i].Notes = []string{fmt.Sprintf("No live figures in namespace %s: %v.", namespace, errors.Unwrap(found[i].Failure))}
			} else if err = cmp.Or(err, found[i].Failure); err != nil {
				return fmt.Errorf("in namespace %s: %w", namespace, err)
			}
			return nil
		})
	}
	whole := Finding{Answer: stored, Failure: group.Wait()}
	whole.Revisions = []explain.Revision{}
	for i, f := range found {
		revisions := byNamespace[namespaces[i]]
		if f.Answer != nil {
			revisions, whole.Controller = f.Revisions, cmp.Or(whole.Controller, f.Controller)
		}
		whole.Revisions, whole.Notes = append(whole.Revisions, revisions...), append(whole.Notes, f.Notes...)
	}
	return whole, nil
}
