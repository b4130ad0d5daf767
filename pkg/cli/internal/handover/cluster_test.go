package handover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/test/helpers/memapi"
)

const patience = 5 * time.Minute

var shop = Scope{Namespace: "store", Service: "shop"}

// world is an API server with Serving's own validation, and controllers that take their time.
type world struct {
	Cluster
	t   *testing.T
	api *memapi.Server

	mu sync.Mutex
	controllers
	// faults refuses calls by "METHOD resource", and once holds what happens just before the next such call.
	faults map[string]refusal
	once   map[string]func()
	said   []string
}

type refusal struct {
	code    int
	message string
}

func inWorld(t *testing.T, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, api: memapi.New(), faults: map[string]refusal{}, once: map[string]func(){}}
		w.controllers = controllers{defaultClass: autoscaling.KPA, room: 100, tookTraffic: map[string]int{}}
		config := &rest.Config{Host: "api.invalid", Transport: w, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON}}
		w.Cluster = Cluster{Kube: kubernetes.NewForConfigOrDie(config), Serving: servingclient.NewForConfigOrDie(config), Say: func(format string, args ...any) {
			w.with(func() { w.said = append(w.said, fmt.Sprintf(format, args...)) })
		}}
		go func() {
			for tick := time.Tick(time.Second); ; {
				select {
				case <-t.Context().Done():
					return
				case <-tick:
					w.with(w.step)
				}
			}
		}()
		test(w)
	})
}

// with keeps the controllers and the clients out.
func (w *world) with(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) RoundTrip(req *http.Request) (*http.Response, error) {
	call, err := memapi.Parse(req)
	if err = errors.Join(err, req.Context().Err()); err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	resource, _, _ := strings.Cut(call.Resource, ".")
	what := call.Method + " " + resource
	if do := w.once[what]; do != nil {
		delete(w.once, what)
		do()
	}
	if fault, ok := w.faults[what]; ok {
		return memapi.Refusal(fault.code, fault.message), nil
	}
	if old := w.api.Get(call.Key); old != nil && call.Method == http.MethodPatch {
		next := old.DeepCopy()
		if err := errors.Join(memapi.Merge(next, string(call.Payload)), w.admit(req.Context(), old, next)); err != nil {
			return memapi.Refusal(http.StatusBadRequest, "admission webhook denied the request: "+err.Error()), nil
		}
	}
	return w.api.Serve(call), nil
}

// admit is Serving's webhook.
func (w *world) admit(ctx context.Context, old, next *memapi.Object) error {
	annotations := next.GetAnnotations()
	if kind := next.GetKind(); kind == kindService || kind == kindConfiguration {
		annotations = templateOf(next)
		if name := text(next, "spec.template.metadata.name"); name != "" && name == text(old, "spec.template.metadata.name") {
			return errors.New("saw changes to the template without a name change")
		}
	}
	config := *annotation.DefaultCluster().Autoscaler
	config.PodAutoscalerClass = w.defaultClass
	if err := autoscaling.ValidateAnnotations(ctx, &config, annotations); err != nil {
		return err
	}
	return nil
}

// put merges a manifest into the object that it names, which need not exist.
func (w *world) put(format string, args ...any) *memapi.Object {
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	o := &memapi.Object{}
	if err = errors.Join(err, o.UnmarshalJSON(patch)); err != nil {
		panic(err)
	}
	if old := w.api.Get(memapi.KeyOf(o)); old != nil {
		return w.merge(old, "%s", patch)
	}
	o.SetGeneration(1)
	w.api.Put(o)
	return w.api.Get(memapi.KeyOf(o))
}

func (w *world) merge(o *memapi.Object, format string, args ...any) *memapi.Object {
	o = w.api.Get(memapi.KeyOf(o))
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	if err = errors.Join(err, memapi.Merge(o, string(patch))); err != nil {
		panic(err)
	}
	o.SetGeneration(0) // The server counts.
	w.api.Put(o)
	return w.api.Get(memapi.KeyOf(o))
}

func (w *world) all(kind string) (objects []*memapi.Object) {
	for _, key := range w.api.Keys() {
		if resource, _, _ := strings.Cut(key.Resource, "."); resource == strings.ToLower(kind)+"s" {
			objects = append(objects, w.api.Get(key))
		}
	}
	slices.SortFunc(objects, func(a, b *memapi.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
	return objects
}

// get returns nil for what does not exist. No two objects of a kind have the same name.
func (w *world) get(kind, name string) *memapi.Object {
	for _, o := range w.all(kind) {
		if o.GetName() == name {
			return o
		}
	}
	return nil
}

func text(o *memapi.Object, path string) string {
	value, _, _ := unstructured.NestedString(o.Object, strings.Split(path, ".")...)
	return value
}

func templateOf(o *memapi.Object) map[string]string {
	annotations, _, _ := unstructured.NestedStringMap(o.Object, "spec", "template", "metadata", "annotations")
	return annotations
}

// keys reads "class=kpa min-scale=2".
func keys(pairs string) map[string]string {
	all := map[string]string{}
	for pair := range strings.FieldsSeq(pairs) {
		key, value, _ := strings.Cut(pair, "=")
		if value == "kpa" || value == "hpa" {
			value += "." + autoscaling.GroupName
		}
		all[annotation.Prefix+key] = value
	}
	return all
}

func flow(annotations map[string]string) []byte {
	encoded, _ := json.Marshal(annotations) //nolint:errchkjson // Strings cannot fail.
	return encoded
}

// deploy makes or changes the Service shop, and waits until its Revision serves with some pods.
func (w *world) deploy(annotations string, pods int) {
	w.with(func() {
		w.load = pods
		w.put(`{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {namespace: store, name: shop},
			spec: {template: {metadata: {annotations: %s}}}}`, flow(keys(annotations)))
	})
	time.Sleep(4*podStart + poll/8)
}

func (w *world) plan(o Options) *Plan {
	w.t.Helper()
	inventory, err := w.Survey(w.t.Context(), shop)
	w.must(err)
	p, err := inventory.Plan(o)
	w.must(err)
	return p
}

// migrate takes the steps of the command.
func (w *world) migrate(ctx context.Context, to string) error {
	p := w.plan(Options{To: to, Default: w.defaultClass})
	if err := w.Check(ctx, p); err != nil {
		return err
	}
	if err := w.MoveRevisions(ctx, p, patience); err != nil {
		return err
	}
	return errors.Join(w.MoveTemplates(ctx, p, patience, false), w.ReleaseFloors(ctx, shop), w.RemoveLeftovers(ctx, shop))
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) wantError(err error, words string) {
	w.t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		w.t.Errorf("the error is %v, want %q in it", err, words)
	}
}

func (w *world) wantSaid(words string, want bool) {
	w.t.Helper()
	if said := strings.Join(w.said, "\n"); strings.Contains(said, words) != want {
		w.t.Errorf("%q said: want %v, in\n%s", words, want, said)
	}
}

func (w *world) wantKeys(what string, got map[string]string, want string) {
	w.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(keys(want)) {
		w.t.Errorf("%s has %v, want %s", what, got, want)
	}
}

func (w *world) wantRevision(name, want string) {
	w.t.Helper()
	w.wantKeys(name, w.get(kindRevision, name).GetAnnotations(), want)
}
