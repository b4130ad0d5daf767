// Package checkup examines an installation of Headroom, and names a fix for each fault.
package checkup

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	pav1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

const checkWithin = 2 * time.Minute

// Status is how a check came out.
type Status string

// A Warning is something that works, but less well, or that nothing uses yet.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Result is one check's.
type Result struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Finding string `json:"finding"`
	Fix     string `json:"fix,omitempty"`
}

func ok(format string, args ...any) (Result, error) {
	return Result{Status: OK, Finding: fmt.Sprintf(format, args...)}, nil
}

func found(status Status, finding, fix string) (Result, error) {
	return Result{Status: status, Finding: finding, Fix: fix}, nil
}

// Failures counts the checks that failed.
func Failures(results []Result) (n int) {
	for _, r := range results {
		if r.Status == Failed {
			n++
		}
	}
	return n
}

// Doctor examines one cluster.
type Doctor struct {
	Kube     kubernetes.Interface
	Serving  servingclient.Interface
	Dynamic  dynamic.Interface
	Inquirer *inquire.Client

	SystemNamespace, ServingNamespace string
	// Namespace is the user's. With AllNamespaces, the Revisions of all are examined if the user may list them.
	Namespace     string
	AllNamespaces bool

	// Several checks share these.
	controller     func() (*explain.Controller, error)
	podAutoscalers func() ([]pav1alpha1.PodAutoscaler, error)
	written        func() (writtenDefaults, error)
}

// Run makes every check. It fails only if the API server does not answer.
func (d *Doctor) Run(ctx context.Context) ([]Result, error) {
	ctx, cancel := context.WithTimeout(ctx, checkWithin)
	defer cancel()
	if err := d.Kube.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error(); err != nil {
		return nil, fmt.Errorf("reaching the cluster: %w", err)
	}
	d.controller = sync.OnceValues(func() (*explain.Controller, error) { return d.askController(ctx) })
	d.podAutoscalers = sync.OnceValues(func() ([]pav1alpha1.PodAutoscaler, error) { return d.listPodAutoscalers(ctx) })
	d.written = sync.OnceValues(func() (writtenDefaults, error) { return d.readDefaults(ctx) })

	checks := []struct {
		name string
		run  func(context.Context) (Result, error)
	}{
		{"versions", d.versions},
		{"resources", d.resources},
		{"controller", d.leader},
		{"writes", d.inFullMode(d.writes)},
		{"relay", d.inFullMode(d.relay)},
		{"activators", d.inFullMode(d.activators)},
		{"scraping", d.scraping},
		{"webhooks", d.inFullMode(d.webhooks)},
		{"resize", d.resize},
		{"metrics-api", d.metricsAPI},
		{"classes", d.classes},
		{"defaults", d.defaults},
		{"mesh-mode", d.meshMode},
	}
	results := make([]Result, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() {
			result, err := check.run(ctx)
			if apierrors.IsForbidden(err) {
				result = Result{Status: Skipped, Finding: err.Error()}
			} else if err != nil {
				result = Result{Status: Failed, Finding: err.Error()}
			}
			result.Check, result.Finding = check.name, strings.Join(strings.Fields(result.Finding), " ")
			results[i] = result
		})
	}
	running.Wait()
	return results, nil
}

func (d *Doctor) observing() bool {
	controller, err := d.controller()
	return err == nil && controller.Observing
}

// inFullMode skips the check of a part that an observer does not have.
func (d *Doctor) inFullMode(check func(context.Context) (Result, error)) func(context.Context) (Result, error) {
	return func(ctx context.Context) (Result, error) {
		if d.observing() {
			return found(Skipped, "Headroom only observes.", "")
		}
		return check(ctx)
	}
}

func (d *Doctor) listPodAutoscalers(ctx context.Context) ([]pav1alpha1.PodAutoscaler, error) {
	client, namespace := d.Serving.AutoscalingV1alpha1(), d.Namespace
	if d.AllNamespaces {
		namespace = metav1.NamespaceAll
	}
	list, err := client.PodAutoscalers(namespace).List(ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(err) && d.AllNamespaces {
		list, err = client.PodAutoscalers(d.Namespace).List(ctx, metav1.ListOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("listing PodAutoscalers: %w", err)
	}
	return list.Items, nil
}

// matching names the PodAutoscalers that pass a test.
func (d *Doctor) matching(test func(*pav1alpha1.PodAutoscaler) bool) (names []string, err error) {
	pas, err := d.podAutoscalers()
	for i := range pas {
		if test(&pas[i]) {
			names = append(names, pas[i].Namespace+"/"+pas[i].Name)
		}
	}
	return names, err
}
