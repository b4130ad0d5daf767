package inquire

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// Usage returns an Answer that has the usage in a namespace. Only the controller can read that, so there is no fallback.
func (c *Client) Usage(ctx context.Context, namespace string, spec v1alpha1.ScaleInquirySpec) (*explain.Answer, error) {
	spec.Usage = true
	answer, err := c.Ask(ctx, namespace, spec)
	switch {
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w; the ClusterRole headroom-explain has the rights that this needs", err)
	case apierrors.IsNotFound(err) && !IsMissingNamespace(err):
		return nil, errNotInstalled
	case errors.Is(err, errNoAnswer):
		return nil, fmt.Errorf("%w; see 'kn-headroom doctor'", err)
	case err != nil:
		return nil, err
	case answer.Usage == nil:
		return nil, errors.New("the Headroom in this cluster is too old to count usage: upgrade it")
	case answer.Usage.To.IsZero() && (spec.UntilSeconds > 0 || spec.StepSeconds > 0 || spec.Compare):
		return nil, errors.New("the Headroom in this cluster is too old to answer that: upgrade it")
	}
	return answer, nil
}

// Local is the Answer of one namespace.
type Local struct {
	Namespace string
	*explain.Answer
}

// UsageEverywhere asks in each namespace that the user may ask in, in order of their names.
// The notes say which were left out. own is the one to ask in if no other can be found.
func (c *Client) UsageEverywhere(ctx context.Context, own string, spec v1alpha1.ScaleInquirySpec) (answers []Local, notes []string, err error) {
	namespaces, err := c.namespaces(ctx)
	if apierrors.IsForbidden(err) {
		namespaces, notes = []string{own}, []string{fmt.Sprintf("You may list neither PodAutoscalers nor namespaces, so this is only %s.", own)}
	} else if err != nil {
		return nil, nil, err
	}
	answers, errs := make([]Local, len(namespaces)), make([]error, len(namespaces))
	group, asking := errgroup.WithContext(ctx)
	group.SetLimit(NamespacesAtOnce)
	for i, namespace := range namespaces {
		group.Go(func() error {
			answers[i].Namespace = namespace
			answers[i].Answer, errs[i] = c.Usage(asking, namespace, spec)
			if err := errs[i]; err != nil && !apierrors.IsForbidden(err) && !errors.Is(err, ErrRefused) && !IsMissingNamespace(err) {
				return fmt.Errorf("in namespace %s: %w", namespace, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	var closed []string
	for i, err := range errs {
		if errors.Is(err, ErrRefused) {
			notes = append(notes, fmt.Sprintf("Namespace %s is left out: %v.", namespaces[i], err))
		} else if apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			closed = append(closed, namespaces[i])
		}
	}
	if len(closed) > 0 {
		notes = append(notes, fmt.Sprintf("You may not ask in %s. The ClusterRole headroom-explain allows it.", display.Some(closed)))
	}
	return slices.DeleteFunc(answers, func(l Local) bool { return l.Answer == nil }), notes, nil
}

// namespaces lists those that have a Revision or, if the user may not see that, all.
func (c *Client) namespaces(ctx context.Context) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, max(c.Timeout, DefaultTimeout))
	defer cancel()
	pas, err := c.PodAutoscalers.PodAutoscalers(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err == nil {
		for i := range pas.Items {
			names = append(names, pas.Items[i].Namespace)
		}
	} else if apierrors.IsForbidden(err) {
		var all *corev1.NamespaceList
		if all, err = c.Namespaces.Namespaces().List(ctx, metav1.ListOptions{}); err == nil {
			for i := range all.Items {
				names = append(names, all.Items[i].Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}
