package platform

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	"knative.dev/pkg/logging"

	"github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned"
	"github.com/headroom-autoscaler/headroom/pkg/client/informers/externalversions"
	"github.com/headroom-autoscaler/headroom/pkg/version"
	"github.com/headroom-autoscaler/headroom/test/helpers/memapi"
)

func TestUpgradesAreNoticed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		serving := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
			Namespace: "knative-serving", Name: "autoscaler", Labels: map[string]string{version.Label: "1.20.3"},
		}}
		kube := fake.NewClientset(serving)
		kube.Resources = []*metav1.APIResourceList{{GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: "pods"}}}}
		var m Monitor
		m.Follow(logging.WithLogger(t.Context(), zap.NewNop().Sugar()), kube)
		if got, want := m.Lacks(), (Lacks{OldServing: "1.20.3", Resize: true}); got != want {
			t.Errorf("at the start it lacks %+v, want %+v", got, want)
		}

		synctest.Wait()
		var changes atomic.Int32
		m.OnChange(func() { changes.Add(1) })
		serving.Labels[version.Label], kube.Resources[0].APIResources[0].Name = "1.21.0", "pods/resize"
		if _, err := kube.AppsV1().Deployments(serving.Namespace).Update(t.Context(), serving, metav1.UpdateOptions{}); err != nil {
			t.Fatal(err)
		}
		time.Sleep(10 * checkEvery)
		if got := m.Lacks(); got != (Lacks{}) || changes.Load() != 1 {
			t.Errorf("after the upgrade and %d changes it lacks %+v", changes.Load(), got)
		}
	})
}

// api answers as a server does that may not have the definition of ScaleBudgets.
type api struct {
	*memapi.Server
	// refusal is the status of every answer about them, if it is not 0.
	refusal atomic.Int32
	watches chan *http.Response
}

func (a *api) RoundTrip(req *http.Request) (*http.Response, error) {
	if code := a.refusal.Load(); code != 0 && strings.HasSuffix(req.URL.Path, "/scalebudgets") {
		return memapi.Refusal(int(code), "no"), nil
	}
	call, err := memapi.Parse(req)
	if err != nil {
		return nil, err
	}
	resp := a.Serve(call)
	if req.URL.Query().Has("watch") {
		a.watches <- resp
	}
	return resp, nil
}

// follow starts an informer, and returns a function that says what it holds a few seconds later.
func (a *api) follow(t *testing.T, m *Monitor) func(after time.Duration) (synced bool, budgets int) {
	config := &rest.Config{Host: "api.invalid", Transport: a, WrapTransport: m.AllowMissing, QPS: -1}
	factory := externalversions.NewSharedInformerFactory(versioned.NewForConfigOrDie(config), time.Hour)
	budgets := factory.Scaling().V1alpha1().ScaleBudgets()
	lister := budgets.Lister()
	factory.Start(t.Context().Done())
	t.Cleanup(factory.Shutdown)
	return func(after time.Duration) (bool, int) {
		time.Sleep(after)
		synctest.Wait()
		all, _ := lister.List(labels.Everything())
		return budgets.Informer().HasSynced(), len(all)
	}
}

func newAPI(refusal int32) *api {
	a := &api{Server: memapi.New(), watches: make(chan *http.Response, 100)}
	a.refusal.Store(refusal)
	a.Put(&memapi.Object{Object: map[string]any{
		"apiVersion": "scaling.headroom.dev/v1alpha1", "kind": "ScaleBudget", "metadata": map[string]any{"namespace": "team", "name": "gpus"},
	}})
	return a
}

func TestAResourceMayBeMissingAndComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Monitor
		a := newAPI(http.StatusNotFound)
		look := a.follow(t, &m)
		want := func(when string, after time.Duration, budgets int, lacks Lacks) {
			t.Helper()
			if synced, got := look(after); !synced || got != budgets || m.Lacks() != lacks {
				t.Fatalf("%s: synced %t, with %d budgets and lacking %+v", when, synced, got, m.Lacks())
			}
		}
		want("at the start", 0, 0, Lacks{Budgets: true})
		want("an hour later", time.Hour, 0, Lacks{Budgets: true})

		a.refusal.Store(0)
		want("once it is defined", retryEvery, 1, Lacks{})

		// The watch breaks before it has told of the objects that went with the definition.
		a.refusal.Store(http.StatusNotFound)
		(<-a.watches).Body.Close()
		want("once it is deleted", 5*time.Second, 0, Lacks{Budgets: true})

		a.refusal.Store(0)
		want("once it is defined again", retryEvery, 1, Lacks{})
	})
}

// Budgets that exist must bind, so a controller that may not read them must not start.
func TestAResourceThatCannotBeReadIsNotMissing(t *testing.T) {
	for _, code := range []int32{http.StatusForbidden, http.StatusServiceUnavailable} {
		synctest.Test(t, func(t *testing.T) {
			var m Monitor
			if synced, _ := newAPI(code).follow(t, &m)(5 * time.Second); synced || m.Lacks() != (Lacks{}) {
				t.Errorf("status %d: synced %t, and lacking %+v", code, synced, m.Lacks())
			}
		})
	}
}
