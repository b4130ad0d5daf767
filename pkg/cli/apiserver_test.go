package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

type apiObject = unstructured.Unstructured

// apiServer keeps objects in memory, and serves as much of the Kubernetes API
// as the commands use. What controllers would do, react does at once.
type apiServer struct {
	mu sync.Mutex
	// objects are by "resource.group namespace/name", less the parts that are empty.
	objects map[string]*apiObject
	// faults are status codes by "METHOD resource.group".
	faults map[string]int
	// writes lists each change that a command has made.
	writes []string
}

func objectKey(resource, namespace, name string) string {
	return resource + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}

func (s *apiServer) put(o *apiObject) {
	resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
	s.objects[objectKey(resource.GroupResource().String(), o.GetNamespace(), o.GetName())] = o
}

// apiCall is a request for a resource.
type apiCall struct {
	*http.Request
	groupVersion, resource, namespace, name string
	body                                    []byte
}

func parseCall(r *http.Request) apiCall {
	parts := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	c, group := apiCall{Request: r, groupVersion: "v1"}, ""
	if parts[0] == "apis" {
		c.groupVersion, group, parts = parts[1]+"/"+parts[2], "."+parts[1], parts[1:]
	}
	if parts = parts[2:]; len(parts) > 2 && parts[0] == "namespaces" {
		c.namespace, parts = parts[1], parts[2:]
	}
	if c.resource = parts[0] + group; len(parts) > 1 {
		c.name = parts[1]
	}
	c.body, _ = io.ReadAll(r.Body)
	return c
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
	default:
		call := parseCall(r)
		code, reply := s.serve(call)
		if r.Method == http.MethodPost && strings.Contains(string(call.body), `"action":"Stop"`) {
			w.Header().Set("Warning", `299 - "the webhook has a warning"`)
		}
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func apiStatus(code int, message string) (int, map[string]any) {
	return code, map[string]any{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": message}
}

func (s *apiServer) serve(c apiCall) (int, map[string]any) {
	key := objectKey(c.resource, c.namespace, c.name)
	o, dryRun := s.objects[key], c.URL.Query().Has("dryRun")
	switch code := s.faults[c.Method+" "+c.resource]; {
	case code != 0:
		return apiStatus(code, c.resource+": "+http.StatusText(code))
	case c.Method == http.MethodPost:
		return s.create(c)
	case c.name == "":
		return s.list(c)
	case o == nil:
		return apiStatus(http.StatusNotFound, fmt.Sprintf("%s %q not found", c.resource, c.name))
	case c.Method == http.MethodGet || dryRun:
	case c.Method == http.MethodDelete:
		delete(s.objects, key)
		s.writes = append(s.writes, "DELETE "+key)
	case c.Method == http.MethodPut:
		o = s.store(c)
	case c.Method == http.MethodPatch:
		mergeInto(o, string(c.body))
		s.writes = append(s.writes, "PATCH "+key+" "+string(c.body))
		s.react(o)
	}
	return http.StatusOK, o.Object
}

// store keeps the object in the body of a call.
func (s *apiServer) store(c apiCall) *apiObject {
	var o apiObject
	if err := o.UnmarshalJSON(c.body); err != nil {
		panic(err)
	}
	o.SetNamespace(c.namespace)
	s.put(&o)
	s.writes = append(s.writes, c.Method+" "+objectKey(c.resource, c.namespace, o.GetName()))
	return &o
}

func mergeInto(o *apiObject, patch string) {
	before, _ := o.MarshalJSON()
	after, err := jsonpatch.MergePatch(before, []byte(patch))
	if err == nil {
		o.Object = nil
		err = o.UnmarshalJSON(after)
	}
	if err != nil {
		panic(err)
	}
}

func (s *apiServer) list(c apiCall) (int, map[string]any) {
	selector, err := labels.Parse(c.URL.Query().Get("labelSelector"))
	if err != nil {
		return apiStatus(http.StatusBadRequest, err.Error())
	}
	items, kind := []any{}, "List"
	if c.Header.Get("Accept") != "application/json" {
		kind = "" // A typed client knows no List, and assumes the kind that it asked for.
	}
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		o := s.objects[key]
		if strings.HasPrefix(key, c.resource+" ") && (c.namespace == "" || c.namespace == o.GetNamespace()) && selector.Matches(labels.Set(o.GetLabels())) {
			items, kind = append(items, o.Object), o.GetKind()+"List"
		}
	}
	return http.StatusOK, map[string]any{"apiVersion": c.groupVersion, "kind": kind, "items": items}
}

// create plays the controller and the webhook, where a script has them.
func (s *apiServer) create(c apiCall) (int, map[string]any) {
	if c.resource == "scaleinquiries.scaling.headroom.dev" {
		if answer := s.objects[c.resource+" answer"]; answer != nil {
			reply := answer.DeepCopy()
			reply.SetName("answered")
			return http.StatusCreated, reply.Object
		}
		return apiStatus(http.StatusNotFound, "the server could not find the requested resource")
	}
	if !c.URL.Query().Has("dryRun") {
		return http.StatusCreated, s.store(c).Object
	}
	const webhook = "validation.webhook.scaling.headroom.dev"
	if s.objects["validatingwebhookconfigurations.admissionregistration.k8s.io "+webhook] != nil {
		return apiStatus(http.StatusBadRequest, "admission webhook "+webhook+" denied the request")
	}
	var created map[string]any
	_ = json.Unmarshal(c.body, &created)
	return http.StatusCreated, created
}

// react does what Serving would after a change, with classes that take over at once.
func (s *apiServer) react(o *apiObject) {
	const ready = `"conditions": [{"type": "Ready", "status": "True"}]`
	namespace, name := o.GetNamespace(), o.GetName()
	switch o.GroupVersionKind().GroupKind().String() {
	case "Revision.serving.knative.dev":
		pa := s.objects[objectKey("podautoscalers.autoscaling.internal.knative.dev", namespace, name)]
		if pa == nil {
			return
		}
		pa.SetAnnotations(o.GetAnnotations())
		if o.GetAnnotations()["autoscaling.knative.dev/class"] == "headroom" {
			mergeInto(pa, `{"status": {"conditions": [{"type": "Active", "status": "True"}, {"type": "Decided", "status": "True"}]}}`)
			return
		}
		if n := s.objects[objectKey("namespaces", "", namespace)]; n != nil && n.GetDeletionTimestamp() != nil {
			return // Nothing can be made there.
		}
		metric := pa.DeepCopy()
		metric.SetKind("Metric")
		delete(metric.Object, "status")
		s.put(metric)
	case "Service.serving.knative.dev":
		next := name + "-next"
		revision := &apiObject{Object: map[string]any{"apiVersion": o.GetAPIVersion(), "kind": "Revision"}}
		mergeInto(revision, fmt.Sprintf(`{"metadata": {"namespace": %q, "name": %q}, "status": {%s}}`, namespace, next, ready))
		annotations, _, _ := unstructured.NestedStringMap(o.Object, "spec", "template", "metadata", "annotations")
		revision.SetAnnotations(annotations)
		if annotations["example.com/crashes"] != "" {
			mergeInto(revision, `{"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "ExitCode1", "message": "Container failed"}]}}`)
		}
		s.put(revision)
		status := fmt.Sprintf(`{"status": {"latestCreatedRevisionName": %q, "latestReadyRevisionName": %[1]q, %s}}`, next, ready)
		mergeInto(o, status)
		mergeInto(s.objects[objectKey("configurations.serving.knative.dev", namespace, name)], status)
	}
}
