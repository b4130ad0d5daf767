package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fakediscovery "k8s.io/client-go/discovery/fake"
	corelisters "k8s.io/client-go/listers/core/v1"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/webhook"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// fixture is a booster, a Revision that asks for 4x, and the creation of one of its pods.
type fixture struct {
	testing.TB
	*booster
	revision              *servingv1.Revision
	revisionCache, quotas cache.Indexer
	req                   *admissionv1.AdmissionRequest
	events                *record.FakeRecorder
}

func newFixture(t testing.TB) *fixture {
	newIndexer := func() cache.Indexer {
		return cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	}
	f := &fixture{TB: t, revisionCache: newIndexer(), quotas: newIndexer(), events: record.NewFakeRecorder(10)}
	f.revision = &servingv1.Revision{ObjectMeta: metav1.ObjectMeta{
		Namespace: "ns", Name: "shop-00001", UID: "uid", Annotations: map[string]string{annotation.Prefix + "startup-cpu-boost": "4x"},
	}}
	f.revision.Spec.Containers = []corev1.Container{{Name: "user-container"}, {Name: "helper"}}
	slim, err := slimRevision(f.revision)
	f.must(errors.Join(err, f.revisionCache.Add(slim)))
	f.booster = &booster{
		revisions: servinglisters.NewRevisionLister(f.revisionCache), limitRanges: corelisters.NewLimitRangeLister(newIndexer()),
		quotas: corelisters.NewResourceQuotaLister(f.quotas), recorder: f.events, ownNamespaces: [2]string{"knative-serving", "headroom-system"},
		config:           func() (boost.Config, error) { return boost.Config{}, nil },
		progressDeadline: func() time.Duration { return 10 * time.Minute },
		defaults:         noDefaults,
		canResize:        func() bool { return true },
	}
	f.req = &admissionv1.AdmissionRequest{Kind: metav1.GroupVersionKind{Version: "v1", Kind: "Pod"}, Namespace: "ns", Operation: admissionv1.Create}
	text, err := os.ReadFile("testdata/pod.yaml")
	f.must(err)
	f.req.Object.Raw, err = yaml.YAMLToJSON(text)
	f.must(err)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) set(key, value string) { f.revision.Annotations[annotation.Prefix+key] = value }

func (f *fixture) limitQuota(millicores int64) {
	f.must(f.quotas.Add(&corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "team"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourceRequestsCPU: boost.Quantity(millicores)}},
	}))
}

// call applies the webhook's answer to the request, as the API server does.
func (f *fixture) call() {
	response := f.admit(f.Context(), f.req)
	if !response.Allowed {
		f.Fatalf("the pod was refused: %v", response.Result)
	}
	if response.Patch != nil {
		patch, err := jsonpatch.DecodePatch(response.Patch)
		f.must(err)
		f.req.Object.Raw, err = patch.Apply(f.req.Object.Raw)
		f.must(err)
	}
}

// outcome gives each container's CPU, the record's times and the events.
func (f *fixture) outcome() string {
	var pod corev1.Pod
	f.must(json.Unmarshal(f.req.Object.Raw, &pod))
	var parts []string
	for _, c := range pod.Spec.Containers {
		parts = append(parts, fmt.Sprintf("%d/%d", boost.Requests.CPU(&c.Resources), boost.Limits.CPU(&c.Resources)))
	}
	state, err := boost.Read(&pod)
	f.must(err)
	if boost.Marked(&pod) || len(state.Changes) > 0 {
		parts = append(parts, fmt.Sprintf("marked=%t hold=%v timeout=%v", boost.Marked(&pod), state.Hold.Duration, state.Timeout.Duration))
	}
	for len(f.events.Events) > 0 {
		parts = append(parts, strings.Fields(<-f.events.Events)[1])
	}
	return strings.Join(parts, " ")
}

func TestBoost(t *testing.T) {
	const (
		plain   = "100/200 50/0 25/0 10/100"
		raised  = "400/800 200/0 25/0 10/100 marked=true "
		boosted = raised + "hold=0s timeout=10m0s"
	)
	for name, tc := range map[string]struct {
		change func(*fixture)
		want   string
	}{
		"the app containers only": {func(*fixture) {}, boosted},
		"called twice":            {(*fixture).call, boosted},
		"a pod with no annotation": {func(f *fixture) {
			f.req.Object.Raw = bytes.Replace(f.req.Object.Raw, []byte(`"annotations"`), []byte(`"unknown"`), 1)
		}, boosted},
		"the Revision's times": {func(f *fixture) {
			f.set("startup-cpu-boost-hold", "10s")
			f.set("startup-cpu-boost-timeout", "5m")
		}, raised + "hold=10s timeout=5m0s"},
		"its progress deadline": {func(f *fixture) { f.revision.Annotations["serving.knative.dev/progress-deadline"] = "90s" }, raised + "hold=0s timeout=1m30s"},

		"no boost asked for":         {func(f *fixture) { f.revision.Annotations = nil }, plain},
		"a bad value":                {func(f *fixture) { f.set("startup-cpu-boost", "4") }, plain + " BoostInvalid"},
		"an unknown Revision":        {func(f *fixture) { f.must(f.revisionCache.Delete(f.revision)) }, plain},
		"an earlier one of its name": {func(f *fixture) { f.revision.UID = "old" }, plain},
		"a system namespace":         {func(f *fixture) { f.ownNamespaces[0] = "ns" }, plain},
		"no in-place resize":         {func(f *fixture) { f.canResize = func() bool { return false } }, plain + " BoostSkipped"},
		"a dry run records nothing":  {func(f *fixture) { f.canResize, f.req.DryRun = func() bool { return false }, ptr.To(true) }, plain},
		"an unreadable cap": {func(f *fixture) {
			f.config = func() (boost.Config, error) { return boost.Config{}, errors.New("bad") }
		}, plain + " BoostSkipped"},
		"a tight quota":                 {func(f *fixture) { f.limitQuota(635) }, "250/501 125/0 25/0 10/100 marked=true hold=0s timeout=10m0s BoostReduced"},
		"one that min-scale will fill":  {func(f *fixture) { f.limitQuota(635); f.set("min-scale", "4") }, plain + " BoostSkipped"},
		"a second call that finds less": {func(f *fixture) { f.call(); f.limitQuota(1) }, plain + " BoostSkipped"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			tc.change(f)
			f.call()
			if diff := cmp.Diff(tc.want, f.outcome()); diff != "" {
				t.Error(diff)
			}
			if !bytes.Contains(f.req.Object.Raw, []byte(`"fieldOfALaterRelease"`)) {
				t.Error("an unknown field was lost")
			}
		})
	}
}

func TestResizeIsDiscovered(t *testing.T) {
	for resource, want := range map[string]bool{"pods/resize": true, "pods/status": false} {
		server := &fakediscovery.FakeDiscovery{Fake: &clienttesting.Fake{
			Resources: []*metav1.APIResourceList{{GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: resource}}}},
		}}
		if got := watchResize(logging.WithLogger(t.Context(), zap.NewNop().Sugar()), server)(); got != want {
			t.Errorf("with %s: got %t", resource, got)
		}
	}
}

func TestTheExampleConfigIsTheDefault(t *testing.T) {
	text, err := os.ReadFile("../../config/410-config-boost.yaml")
	var (
		configMap corev1.ConfigMap
		example   map[string]string
	)
	if err := errors.Join(err, yaml.Unmarshal(text, &configMap), yaml.Unmarshal([]byte(configMap.Data["_example"]), &example)); err != nil {
		t.Fatal(err)
	}
	if got, err := boost.ParseConfig(example); got != (boost.Config{}) || err != nil || len(example) != 3 || configMap.Name != boost.ConfigName {
		t.Errorf("%s: %v gave %+v, %v", configMap.Name, example, got, err)
	}
}

// BenchmarkBoost times whole HTTPS round trips, with 5,000 Revisions cached.
// The peer is the same server admitting the same pod without looking at it.
// handler-only leaves out the server, the client and the network.
func BenchmarkBoost(b *testing.B) {
	for _, name := range []string{"peer", "boost", "cut-to-quota", "handler-only"} {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b)
			f.recorder = &record.FakeRecorder{}
			for i := range 5000 {
				f.must(f.revisionCache.Add(&servingv1.Revision{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: fmt.Sprint("r", i)}}))
			}
			r := &registration{path: "/boost", admit: f.admit}
			switch name {
			case "peer":
				r.admit = func(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse { return allow() }
			case "cut-to-quota":
				f.limitQuota(635)
			}
			post, patch := serve(f, r), `"patch"`
			if name == "handler-only" {
				post, patch = func() []byte { return f.admit(b.Context(), f.req).Patch }, `"replace"`
			}
			if answer := post(); bytes.Contains(answer, []byte(patch)) == (name == "peer") {
				b.Fatalf("wrong answer: %s", answer)
			}
			var times []time.Duration
			for b.Loop() {
				start := time.Now()
				post()
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
		})
	}
}

// serve returns a function that sends the fixture's request to r.
func serve(f *fixture, r *registration) (post func() []byte) {
	hook, err := webhook.New(webhook.WithOptions(logging.WithLogger(f.Context(), zap.NewNop().Sugar()), webhook.Options{}), []any{r})
	f.must(err)
	hook.InformersHaveSynced()
	server := httptest.NewTLSServer(hook)
	f.Cleanup(server.Close)
	review, err := json.Marshal(admissionv1.AdmissionReview{Request: f.req})
	f.must(err)
	return func() []byte {
		response, err := server.Client().Post(server.URL+r.path, "application/json", bytes.NewReader(review))
		f.must(err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		f.must(err)
		return answer
	}
}
