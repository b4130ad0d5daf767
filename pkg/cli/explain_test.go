package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"sigs.k8s.io/yaml"
)

// TestExplainScripts gives each script an API server that replies from the
// script's files. A namespace's nth inquiry gets the status in NAMESPACE/n.yaml,
// or else in NAMESPACE/status.yaml; a list gets NAMESPACE/RESOURCE.yaml. Where
// there is no file, the request is forbidden.
func TestExplainScripts(t *testing.T) {
	runScripts(t, "explain", nil, func(env *testscript.Env) error {
		env.Setenv("TZ", "UTC")
		return serveAPI(env, (&scriptedAPI{dir: env.WorkDir, asked: map[string]int{}}).handler(), "team")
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
	handle("GET /api/v1/{resource}", list)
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
