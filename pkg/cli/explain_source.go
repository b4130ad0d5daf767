package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	paclient "knative.dev/serving/pkg/client/clientset/versioned/typed/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	scalingclient "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/explain"
)

// answerTimeout outlasts a change of leader.
const answerTimeout = 15 * time.Second

// answerSource is where explain and list get their Answers.
type answerSource struct {
	namespace string
	timeout   time.Duration
	inquiries scalingclient.ScaleInquiriesGetter
	pas       paclient.PodAutoscalersGetter
	events    coreclient.EventsGetter
}

func connectAnswers(kube *genericclioptions.ConfigFlags) (*answerSource, error) {
	config, err := kube.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst = 50, 100
	s := &answerSource{timeout: cmp.Or(config.Timeout, answerTimeout)}
	config.Timeout = 0
	var errs [4]error
	s.namespace, _, errs[0] = kube.ToRawKubeConfigLoader().Namespace()
	s.inquiries, errs[1] = scalingclient.NewForConfig(config)
	s.pas, errs[2] = paclient.NewForConfig(config)
	s.events, errs[3] = coreclient.NewForConfig(config)
	return s, cmp.Or(errs[:]...)
}

// finding is an Answer, and what it lacks.
type finding struct {
	*explain.Answer
	// notes tell of what the user's rights left out. That is no failure.
	notes []string
	// failure is why there are no live figures, though there should be.
	failure error
}

// ask falls back on the PodAutoscalers' status when there are no live figures:
// it is when the controller is down that people most want to know the count.
func (s *answerSource) ask(ctx context.Context, namespace string, spec v1alpha1.ScaleInquirySpec) (f finding, err error) {
	f.Answer, err = inquire(ctx, s.inquiries.ScaleInquiries(namespace), spec, s.timeout)
	switch {
	case err == nil:
		return f, nil
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		f.notes = []string{fmt.Sprintf("No live figures: namespace %s is being deleted.", namespace)}
	case apierrors.IsForbidden(err):
		f.notes = []string{fmt.Sprintf("No live figures: you may not create ScaleInquiries in %s. The ClusterRole headroom-explain allows it.", namespace)}
	case isMissingNamespace(err):
		return f, err
	case apierrors.IsNotFound(err):
		return f, errors.New("this cluster has no ScaleInquiry resource: is Headroom installed?")
	case errors.Is(err, errNoAnswer):
		f.failure = fmt.Errorf("no live figures: %w; see 'kn-headroom doctor'", err)
	case errors.Is(err, errRefused):
		f.failure = fmt.Errorf("no live figures: %w", err)
	default:
		return f, err
	}
	if f.Answer, err = s.stored(ctx, namespace, spec.Service); err != nil {
		return f, errors.Join(f.failure, err)
	}
	return f, nil
}

func isMissingNamespace(err error) bool {
	var status *apierrors.StatusError
	return apierrors.IsNotFound(err) && errors.As(err, &status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}

// stored makes an Answer from the PodAutoscalers of a namespace, or with none, of all.
func (s *answerSource) stored(ctx context.Context, namespace, name string) (*explain.Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, max(s.timeout, answerTimeout))
	defer cancel()
	pas, err := s.pas.PodAutoscalers(namespace).List(ctx, metav1.ListOptions{})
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

// recall adds, from events, the changes that the controller does not remember.
func (s *answerSource) recall(ctx context.Context, f *finding, since time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, max(s.timeout, answerTimeout))
	defer cancel()
	for i := range f.Revisions {
		r := &f.Revisions[i]
		if r.Mode == explain.Live && f.Controller == nil {
			r.ChangesFrom = &f.Time
		}
		if r.Mode != explain.Live || r.ChangesFrom == nil {
			continue
		}
		events, err := s.events.Events(r.Namespace).List(ctx, metav1.ListOptions{
			FieldSelector: "reason=" + explain.ScaledReason + ",involvedObject.name=" + r.Name,
		})
		if err != nil {
			f.notes = append(f.notes, fmt.Sprintf("No older changes of %s: %v.", r.Name, err))
			continue
		}
		r.Recall(events.Items, f.Time.Add(-since))
	}
}
