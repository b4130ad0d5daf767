package inquiry

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"
	"knative.dev/pkg/controller"
	pkgreconciler "knative.dev/pkg/reconciler"
	pav1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	typed "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/reports"
)

// desk is a reconciler, and an API server that changes its cache at once.
type desk struct {
	typed.ScaleInquiryInterface
	*reconciler
	t           *testing.T
	stored, pas cache.Indexer
	revisions   cache.Indexer
	namespace   string
	last        v1alpha1.ScaleInquiryStatus
	asked       int
}

func newIndexer() cache.Indexer {
	return cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
}

func newDesk(t *testing.T) *desk {
	d := &desk{t: t, stored: newIndexer(), pas: newIndexer(), revisions: newIndexer()}
	pods, _ := workload.NewPods(newIndexer())
	answers := &answerer{
		fleet: &fleet.Fleet{Fallback: stock, Reports: &reports.Stream{}, Deployments: appslisters.NewDeploymentLister(newIndexer()), Pods: pods},
		pas:   palisters.NewPodAutoscalerLister(d.pas), services: servinglisters.NewServiceLister(newIndexer()),
		revisions: servinglisters.NewRevisionLister(d.revisions),
	}
	d.reconciler = &reconciler{inquiries: listers.NewScaleInquiryLister(d.stored), client: d, answer: answers.answer, limiters: lru.New(8)}
	_ = d.Promote(pkgreconciler.UniversalBucket(), nil)
	return d
}

func (d *desk) ScaleInquiries(namespace string) typed.ScaleInquiryInterface {
	d.namespace = namespace
	return d
}

func (d *desk) Patch(_ context.Context, name string, _ types.PatchType, patch []byte, _ metav1.PatchOptions, _ ...string) (*v1alpha1.ScaleInquiry, error) {
	q := &v1alpha1.ScaleInquiry{ObjectMeta: metav1.ObjectMeta{Namespace: d.namespace, Name: name}}
	err := json.Unmarshal(patch, q)
	d.last = q.Status
	d.store(q)
	return q, err
}

func (d *desk) Delete(_ context.Context, name string, _ metav1.DeleteOptions) error {
	d.last = v1alpha1.ScaleInquiryStatus{Phase: "Deleted"}
	return d.stored.Delete(&v1alpha1.ScaleInquiry{ObjectMeta: metav1.ObjectMeta{Namespace: d.namespace, Name: name}})
}

func (d *desk) store(q *v1alpha1.ScaleInquiry) {
	cached, _ := slim(q)
	_ = d.stored.Add(cached)
}

func (d *desk) revision(namespace, service, name string) {
	_ = d.pas.Add(&pav1alpha1.PodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{serving.ServiceLabelKey: service}}})
}

// ask returns the status that a new inquiry is given, and the Revisions in its answer.
func (d *desk) ask(namespace string, spec v1alpha1.ScaleInquirySpec) (status v1alpha1.ScaleInquiryStatus, names []string) {
	d.t.Helper()
	d.asked++
	name := fmt.Sprint("q", d.asked)
	d.store(&v1alpha1.ScaleInquiry{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec})
	if err := d.Reconcile(d.t.Context(), namespace+"/"+name); err != nil {
		d.t.Fatal(err)
	}
	var answer explain.Answer
	if d.last.Answer != nil {
		if err := json.Unmarshal(d.last.Answer.Raw, &answer); err != nil {
			d.t.Fatal(err)
		}
	}
	for _, r := range answer.Revisions {
		names = append(names, r.Name)
	}
	return d.last, names
}

func TestAnAnswerKeepsToItsNamespace(t *testing.T) {
	d := newDesk(t)
	d.revision("team", "shop", "shop-2")
	d.revision("team", "shop", "shop-1")
	d.revision("team", "blog", "blog-1")
	d.revision("other", "shop", "shop-3")
	for name, want := range map[string][]string{
		"": {"blog-1", "shop-1", "shop-2"}, "shop": {"shop-1", "shop-2"}, "shop-2": {"shop-2"}, "shop-3": nil,
	} {
		if _, got := d.ask("team", v1alpha1.ScaleInquirySpec{Service: name}); !cmp.Equal(got, want) {
			t.Errorf("about %q: got %v, want %v", name, got, want)
		}
	}
}

func TestARevisionThatServingHasFailedSaysSo(t *testing.T) {
	d := newDesk(t)
	for _, name := range []string{"shop-1", "shop-2"} {
		d.revision("team", "shop", name)
		revision := &servingv1.Revision{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name}}
		if revision.Status.InitializeConditions(); name == "shop-2" {
			revision.Status.MarkResourcesAvailableFalse(servingv1.ReasonProgressDeadlineExceeded, "")
		}
		_ = d.revisions.Add(revision)
	}
	status, _ := d.ask("team", v1alpha1.ScaleInquirySpec{Service: "shop"})
	var answer explain.Answer
	if err := json.Unmarshal(status.Answer.Raw, &answer); err != nil {
		t.Fatal(err)
	}
	text := answer.Text(time.UTC, false)
	if strings.Count(text, "Warning:") != 1 || !strings.Contains(text, "failed (ProgressDeadlineExceeded)") || !strings.Contains(text, "describe revision shop-2") {
		t.Errorf("got:\n%s", text)
	}
}

func TestALargeAnswerComesInPages(t *testing.T) {
	d := newDesk(t)
	var want, got []string
	for i := range 2000 {
		want = append(want, fmt.Sprintf("%s-%04d", strings.Repeat("a", 50), i))
		d.revision("team", "shop", want[i])
	}
	pages := 0
	for after := ""; pages == 0 || after != ""; pages++ {
		status, names := d.ask("team", v1alpha1.ScaleInquirySpec{After: after})
		if size := len(status.Answer.Raw); size > maxAnswerBytes*11/10 {
			t.Errorf("a page has %d bytes", size)
		}
		got, after = append(got, names...), status.Continue
	}
	if pages < 2 || !cmp.Equal(got, want) {
		t.Errorf("%d Revisions in %d pages", len(got), pages)
	}
}

func TestLimitsAreForEachNamespace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		phases := map[string]int{}
		for range maxStored + 5 {
			status, _ := d.ask("noisy", v1alpha1.ScaleInquirySpec{})
			phases[status.Phase]++
		}
		if diff := cmp.Diff(map[string]int{explain.Answered: burst, explain.Refused: maxStored - burst, "Deleted": 5}, phases); diff != "" {
			t.Error(diff)
		}
		for i, want := range []string{explain.Answered, explain.Answered, explain.Answered, explain.Refused} {
			if status, _ := d.ask("quiet", v1alpha1.ScaleInquirySpec{Scrape: true}); status.Phase != want {
				t.Errorf("scrape %d of another namespace is %s, want %s", i, status.Phase, want)
			}
		}
	})
}

func TestAnInquiryIsAnsweredOnceAndThenDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t)
		d.ask("team", v1alpha1.ScaleInquirySpec{})
		d.last.Phase = "Untouched"
		time.Sleep(time.Second)
		requeued, after := controller.IsRequeueKey(d.Reconcile(t.Context(), "team/q1"))
		if !requeued || after != lifetime-time.Second || d.last.Phase != "Untouched" {
			t.Fatalf("requeued %v after %v, and %s", requeued, after, d.last.Phase)
		}
		time.Sleep(after)
		if err := d.Reconcile(t.Context(), "team/q1"); err != nil || len(d.stored.List()) > 0 {
			t.Errorf("it is still there: %v", err)
		}
	})
}
