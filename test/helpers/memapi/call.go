package memapi

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// resourcePath picks out a group, a version, a namespace, a resource and a name.
var resourcePath = regexp.MustCompile(`^/(?:api|apis/([^/]+))/([^/]+)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?`)

// Call is a request for a resource. The Key of a POST has the name from its body.
type Call struct {
	*http.Request
	Key
	Payload    []byte
	apiVersion string
	selector   labels.Selector
}

// Parse reads a request.
func Parse(r *http.Request) (c Call, err error) {
	parts := resourcePath.FindStringSubmatch(r.URL.Path)
	group, version := parts[1], parts[2]
	c = Call{
		Request: r, apiVersion: strings.TrimPrefix(group+"/"+version, "/"),
		Key: Key{Resource: strings.TrimSuffix(parts[4]+"."+group, "."), Namespace: parts[3], Name: parts[5]},
	}
	if c.selector, err = labels.Parse(r.URL.Query().Get("labelSelector")); err != nil || r.Body == nil {
		return c, err
	}
	defer r.Body.Close()
	c.Payload, err = io.ReadAll(r.Body)
	if r.Method == http.MethodPost {
		c.Name = c.given().Name
	}
	return c, err
}

// Writes reports whether a Call is meant to change an object.
func (c Call) Writes() bool { return c.Method != http.MethodGet && !c.URL.Query().Has("dryRun") }

// given is the metadata in the body, if it has any.
func (c Call) given() metav1.ObjectMeta {
	var o metav1.PartialObjectMetadata
	_ = json.Unmarshal(c.Payload, &o)
	return o.ObjectMeta
}

// selects reports whether a list or a watch covers an object.
func (c Call) selects(key Key, o *Object) bool {
	return key.Resource == c.Resource && (c.Namespace == "" || c.Namespace == key.Namespace) && c.selector.Matches(labels.Set(o.GetLabels()))
}

// Reply answers with a value as JSON.
func Reply(code int, body any) *http.Response {
	text, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return respond(code, io.NopCloser(bytes.NewReader(text)))
}

// Refusal answers with a Status.
func Refusal(code int, message string) *http.Response {
	status := metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Message: message} //nolint:gosec // An HTTP status.
	status.APIVersion, status.Kind = "v1", "Status"
	return Reply(code, status)
}

func respond(code int, body io.ReadCloser) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}
