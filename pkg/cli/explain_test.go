package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	scalingclient "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/explain"
)

// TestExplainScripts gives each script an API server that replies from the
// script's files. A namespace's nth inquiry gets the status in NAMESPACE/n.yaml,
// or else in NAMESPACE/status.yaml; a list gets NAMESPACE/RESOURCE.yaml. Where
// there is no file, the request is forbidden.
func TestExplainScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/explain", RequireExplicitExec: true, UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer((&scriptedAPI{dir: env.WorkDir, asked: map[string]int{}}).handler())
			env.Defer(server.Close)
			kubeconfig := filepath.Join(env.WorkDir, "kubeconfig")
			env.Setenv("KUBECONFIG", kubeconfig)
			env.Setenv("TZ", "UTC")
			return os.WriteFile(kubeconfig, fmt.Appendf(nil, `{current-context: c, clusters: [{name: c, cluster: {server: %q}}],
contexts: [{name: c, context: {cluster: c, namespace: team}}]}`+"\n", server.URL), 0o600)
		},
	})
}

type scriptedAPI struct {
	dir   string
	mu    sync.Mutex
	asked map[string]int
	log   bytes.Buffer
}

func (a *scriptedAPI) handler() http.Handler {
	const inquiries = "/apis/scaling.headroom.dev/v1alpha1/namespaces/{namespace}/scaleinquiries"
	mux := http.NewServeMux()
	handle := func(pattern string, reply func(r *http.Request, namespace string) []byte) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			body := reply(r, r.PathValue("namespace"))
			if body == nil {
				w.WriteHeader(http.StatusForbidden)
				body = []byte(`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Forbidden","code":403,"message":"it is forbidden"}`)
			}
			_ = os.WriteFile(filepath.Join(a.dir, "requests"), a.log.Bytes(), 0o600)
			_, _ = w.Write(body)
		})
	}
	handle("POST "+inquiries, func(r *http.Request, namespace string) []byte {
		var q struct{ Spec json.RawMessage }
		_ = json.NewDecoder(r.Body).Decode(&q)
		fmt.Fprintf(&a.log, "create %s %s\n", namespace, q.Spec)
		a.asked[namespace]++
		if name := strconv.Itoa(a.asked[namespace]); a.read(namespace, name, "status") != nil {
			return fmt.Appendf(nil, `{"metadata":{"name":%q}}`, name)
		}
		return nil
	})
	handle("GET "+inquiries+"/{name}", func(r *http.Request, namespace string) []byte {
		return fmt.Appendf(nil, `{"status":%s}`, a.read(namespace, r.PathValue("name"), "status"))
	})
	handle("DELETE "+inquiries+"/{name}", func(_ *http.Request, namespace string) []byte {
		fmt.Fprintln(&a.log, "delete", namespace)
		return []byte("{}")
	})
	list := func(r *http.Request, namespace string) []byte { return a.read(namespace, r.PathValue("resource")) }
	handle("GET /api/v1/namespaces/{namespace}/{resource}", list)
	handle("GET /apis/autoscaling.internal.knative.dev/v1alpha1/namespaces/{namespace}/{resource}", list)
	handle("GET /apis/autoscaling.internal.knative.dev/v1alpha1/{resource}", list)
	return mux
}

// read returns the first of the files that exists, as JSON.
func (a *scriptedAPI) read(namespace string, names ...string) []byte {
	for _, name := range names {
		if text, err := os.ReadFile(filepath.Join(a.dir, namespace, name+".yaml")); err == nil {
			converted, _ := yaml.YAMLToJSON(text)
			return converted
		}
	}
	return nil
}

// changingController answers each inquiry with the next count, and fails for -1.
type changingController struct {
	scalingclient.ScaleInquiryInterface
	counts []int32
	done   context.CancelFunc
}

func (c *changingController) ScaleInquiries(string) scalingclient.ScaleInquiryInterface { return c }

func (*changingController) Delete(context.Context, string, metav1.DeleteOptions) error { return nil }

func (c *changingController) Create(_ context.Context, q *v1alpha1.ScaleInquiry, _ metav1.CreateOptions) (*v1alpha1.ScaleInquiry, error) {
	if len(c.counts) == 0 {
		c.done()
		return nil, context.Canceled
	}
	count := c.counts[0]
	if c.counts = c.counts[1:]; count < 0 {
		return nil, os.ErrDeadlineExceeded
	}
	jitter := float64(len(c.counts)) / 100
	raw, err := json.Marshal(explain.Answer{Time: time.Now(), Revisions: []explain.Revision{{
		Name: "shop", Mode: explain.Live, Rule: "Demand", Decision: &explain.Decision{Desired: count, Load: 4 + jitter, DataAgeSeconds: jitter},
	}}})
	q.Status = v1alpha1.ScaleInquiryStatus{Phase: explain.Answered, Answer: &runtime.RawExtension{Raw: raw}}
	return q, err
}

func TestWatchPrintsChangesAndOutlastsErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		controller := &changingController{counts: []int32{2, 2, 2, -1, -1, 2, 5, 5}, done: interrupt}
		e := explainer{name: "shop", source: &answerSource{inquiries: controller, timeout: time.Second}}
		var out strings.Builder
		if err := e.watch(ctx, &out, &out); err != nil {
			t.Fatal(err)
		}
		var got []string
		for line := range strings.Lines(out.String()) {
			if line[0] != ' ' && line[0] != '-' {
				got = append(got, line)
			}
		}
		want := []string{"shop: 2 pods, decided by demand\n", "Warning: i/o timeout\n", "shop: 5 pods, decided by demand\n"}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}
