package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/memapi"
)

// anyVersion is blanked in the writes that scripts see.
var anyVersion = regexp.MustCompile(`"resourceVersion":"\d+"`)

// apiServer adds to an API server what the commands expect of a cluster: its
// discovery, its webhook and its controllers, which react at once.
type apiServer struct {
	*memapi.Server
	mu sync.Mutex
	// faults are status codes by "METHOD resource.group".
	faults map[string]int
	// writes lists each change that a command has made.
	writes []string
}

func (s *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/version":
		fmt.Fprint(w, `{"gitVersion": "v1.34.3"}`)
	case "/api/v1":
		name := "pods/resize"
		if s.faults["PATCH pods/resize"] != 0 {
			name = "pods"
		}
		fmt.Fprintf(w, `{"kind": "APIResourceList", "groupVersion": "v1", "resources": [{"name": %q}]}`, name)
	case "/apis/scaling.headroom.dev/v1alpha1":
		var list metav1.APIResourceList
		for _, name := range []string{"scaleoverrides", "scalebudgets", "scaleinquiries"} {
			if s.faults["GET "+name+".scaling.headroom.dev"] != http.StatusNotFound {
				list.APIResources = append(list.APIResources, metav1.APIResource{Name: name})
			}
		}
		_ = json.NewEncoder(w).Encode(list)
	default:
		call, err := memapi.Parse(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		if r.Method == http.MethodPost && strings.Contains(string(call.Payload), `"action":"Stop"`) {
			w.Header().Set("Warning", `299 - "the webhook has a warning"`)
		}
		response := s.serve(call)
		defer response.Body.Close()
		w.WriteHeader(response.StatusCode)
		_, _ = io.Copy(w, response.Body)
	}
}

func (s *apiServer) serve(c memapi.Call) *http.Response {
	const webhook = "validation.webhook.scaling.headroom.dev"
	switch code := s.faults[c.Method+" "+c.Resource]; {
	case code != 0:
		return memapi.Refusal(code, c.Resource+": "+http.StatusText(code))
	case c.Method != http.MethodPost:
	case c.Resource == "scaleinquiries.scaling.headroom.dev":
		return s.answer(c)
	case !c.Writes() && s.get("validatingwebhookconfigurations.admissionregistration.k8s.io", "", webhook) != nil:
		return memapi.Refusal(http.StatusBadRequest, "admission webhook "+webhook+" denied the request")
	}
	response := s.Serve(c)
	if c.Writes() && response.StatusCode == http.StatusOK {
		write := c.Method + " " + c.Key.String()
		if c.Method == http.MethodPatch {
			write += " " + anyVersion.ReplaceAllString(string(c.Payload), `"resourceVersion":""`)
		}
		if o := s.Get(c.Key); o != nil {
			s.react(o)
		}
		s.writes = append(s.writes, write)
	}
	return response
}

// answer plays the controller, where a script has an inquiry named "answer". In a
// namespace that has one named "stuck", it deletes the new one unanswered.
func (s *apiServer) answer(c memapi.Call) *http.Response {
	answer := s.get(c.Resource, "", "answer")
	if answer == nil {
		return memapi.Refusal(http.StatusNotFound, "the server could not find the requested resource")
	}
	answer.SetName("answered")
	if s.get(c.Resource, c.Namespace, "stuck") != nil {
		delete(answer.Object, "status")
	}
	return memapi.Reply(http.StatusCreated, answer)
}

func (s *apiServer) get(resource, namespace, name string) *memapi.Object {
	return s.Get(memapi.Key{Resource: resource, Namespace: namespace, Name: name})
}

// merge patches an object, and stores it.
func (s *apiServer) merge(o *memapi.Object, patch string) {
	if err := memapi.Merge(o, patch); err != nil {
		panic(err)
	}
	s.Put(o)
}

// react does what Serving would after a change, with classes that take over at once.
func (s *apiServer) react(o *memapi.Object) {
	const ready = `"conditions": [{"type": "Ready", "status": "True"}]`
	namespace, name := o.GetNamespace(), o.GetName()
	switch o.GroupVersionKind().GroupKind().String() {
	case "ScaleOverride.scaling.headroom.dev":
		s.merge(o, fmt.Sprintf(`{"status": {"observedGeneration": %d}}`, o.GetGeneration()))
	case "Revision.serving.knative.dev":
		pa := s.get("podautoscalers.autoscaling.internal.knative.dev", namespace, name)
		if pa == nil {
			return
		}
		pa.SetAnnotations(o.GetAnnotations())
		s.Put(pa)
		if o.GetAnnotations()["autoscaling.knative.dev/class"] == "headroom" {
			s.merge(pa, `{"status": {"conditions": [{"type": "Active", "status": "True"}, {"type": "Decided", "status": "True"}]}}`)
			return
		}
		if n := s.get("namespaces", "", namespace); n != nil && n.GetDeletionTimestamp() != nil {
			return // Nothing can be made there.
		}
		metric := pa.DeepCopy()
		metric.SetKind("Metric")
		delete(metric.Object, "status")
		s.Put(metric)
	case "Service.serving.knative.dev":
		next := name + "-next"
		revision := &memapi.Object{Object: map[string]any{"apiVersion": o.GetAPIVersion(), "kind": "Revision"}}
		s.merge(revision, fmt.Sprintf(`{"metadata": {"namespace": %q, "name": %q}, "status": {%s}}`, namespace, next, ready))
		annotations, _, _ := unstructured.NestedStringMap(o.Object, "spec", "template", "metadata", "annotations")
		revision.SetAnnotations(annotations)
		revision.SetLabels(map[string]string{"serving.knative.dev/service": name})
		if annotations["example.com/crashes"] != "" {
			s.merge(revision, `{"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "ExitCode1", "message": "Container failed"}]}}`)
		}
		s.Put(revision)
		status := fmt.Sprintf(`{"status": {"latestCreatedRevisionName": %q, "latestReadyRevisionName": %[1]q, %s}}`, next, ready)
		s.merge(o, status)
		s.merge(s.get("configurations.serving.knative.dev", namespace, name), status)
	}
}
