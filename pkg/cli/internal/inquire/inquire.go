// Package inquire gets live figures from the controller: it creates a
// ScaleInquiry, waits for the answer in its status, and deletes it.
package inquire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	paclient "knative.dev/serving/pkg/client/clientset/versioned/typed/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	scalingclient "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

const (
	// DefaultTimeout outlasts a change of leader.
	DefaultTimeout = 15 * time.Second
	// NamespacesAtOnce is how many namespaces a command asks together.
	NamespacesAtOnce = 8

	firstPoll = 25 * time.Millisecond
	lastPoll  = 500 * time.Millisecond
	// withdrawWithin is short, as the controller deletes what is left behind.
	withdrawWithin = 2 * time.Second
)

var (
	errNoAnswer     = errors.New("the Headroom controller did not answer")
	errNotInstalled = errors.New("this cluster has no ScaleInquiry resource: is Headroom installed?")
	// ErrRefused is a limit of the one namespace that was asked in. It shows that the controller runs.
	ErrRefused = errors.New("the Headroom controller refused")
)

// Client asks the controller, and reads what it has stored where it cannot be asked.
type Client struct {
	Inquiries      scalingclient.ScaleInquiriesGetter
	PodAutoscalers paclient.PodAutoscalersGetter
	Events         coreclient.EventsGetter
	Namespaces     coreclient.NamespacesGetter
	// Timeout is the longest wait for each page of an answer.
	Timeout time.Duration
}

// Ask puts a question to the leader of a namespace, and joins the pages of its answer.
func (c *Client) Ask(ctx context.Context, namespace string, spec v1alpha1.ScaleInquirySpec) (*explain.Answer, error) {
	var whole *explain.Answer
	for {
		status, err := askPage(ctx, c.Inquiries.ScaleInquiries(namespace), spec, c.Timeout)
		if err != nil {
			return nil, err
		}
		page, err := decodeAnswer(status)
		if err != nil {
			return nil, err
		}
		switch {
		case whole == nil:
			whole = page
		case whole.Usage != nil && page.Usage != nil:
			whole.Usage.Rows = append(whole.Usage.Rows, page.Usage.Rows...)
			whole.Usage.Comparisons = append(whole.Usage.Comparisons, page.Usage.Comparisons...)
		default:
			whole.Revisions = append(whole.Revisions, page.Revisions...)
		}
		if status.Continue <= spec.After {
			return whole, nil
		}
		spec.After = status.Continue
	}
}

// askPage asks again for as long as the namespace is over its rate.
func askPage(parent context.Context, client scalingclient.ScaleInquiryInterface, spec v1alpha1.ScaleInquirySpec, timeout time.Duration) (*v1alpha1.ScaleInquiryStatus, error) {
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	outcome := fmt.Errorf("%w within %v", errNoAnswer, timeout)
	for {
		status, err := askOnce(ctx, client, spec)
		switch {
		case err != nil && ctx.Err() != nil && parent.Err() == nil:
			return nil, outcome
		case err != nil || status.Phase != explain.Refused:
			return status, err
		}
		outcome = fmt.Errorf("%w: %s", ErrRefused, status.Message)
		_ = Pause(ctx, time.Second) // The next try notices the end.
	}
}

func askOnce(ctx context.Context, client scalingclient.ScaleInquiryInterface, spec v1alpha1.ScaleInquirySpec) (*v1alpha1.ScaleInquiryStatus, error) {
	q, err := client.Create(ctx, &v1alpha1.ScaleInquiry{ObjectMeta: metav1.ObjectMeta{GenerateName: "kn-headroom-"}, Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	name := q.Name
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawWithin)
		defer cancel()
		_ = client.Delete(ctx, name, metav1.DeleteOptions{})
	}()
	for wait := firstPoll; q.Status.Phase == ""; wait = min(2*wait, lastPoll) {
		if err := Pause(ctx, wait); err != nil {
			return nil, err
		}
		if q, err = client.Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("%w: the inquiry was deleted, as happens when a namespace holds too many", ErrRefused)
		} else if err != nil {
			return nil, err
		}
	}
	return &q.Status, nil
}

func decodeAnswer(status *v1alpha1.ScaleInquiryStatus) (*explain.Answer, error) {
	if status.Answer == nil {
		return nil, fmt.Errorf("the inquiry is %s, but holds no answer", status.Phase)
	}
	var answer explain.Answer
	err := json.Unmarshal(status.Answer.Raw, &answer)
	if answer.Version > explain.Version {
		return nil, fmt.Errorf("the controller answers in format %d, and this kn-headroom reads format %d: upgrade it", answer.Version, explain.Version)
	} else if err != nil {
		return nil, fmt.Errorf("reading the controller's answer: %w", err)
	}
	return &answer, nil
}

// Pause waits for d, or until ctx ends.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// IsMissingNamespace tells a namespace that does not exist from a cluster without Headroom: both are "not found".
func IsMissingNamespace(err error) bool {
	var status *apierrors.StatusError
	return apierrors.IsNotFound(err) && errors.As(err, &status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}
