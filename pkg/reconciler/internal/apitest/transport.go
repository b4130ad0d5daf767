package apitest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// objectPath picks out a namespace, a resource and a name.
var objectPath = regexp.MustCompile(`^/(?:api|apis/[^/]+)/[^/]+(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?`)

// transport is one replica's way to a Server.
type transport struct {
	*Server
	replica string
}

// RoundTrip takes every GET for a list or a watch: controllers read from caches.
func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	parts := objectPath.FindStringSubmatch(req.URL.Path)
	ref := Ref{Resource: parts[2], Namespace: parts[1], Name: parts[3]}
	switch query := req.URL.Query(); {
	case query.Has("watch"):
		from, err := strconv.Atoi(query.Get("resourceVersion"))
		return respond(http.StatusOK, t.watch(req.Context(), ref.Resource, from)), err
	case req.Method == http.MethodGet:
		return encode(http.StatusOK, t.list(ref.Resource))
	}

	defer req.Body.Close()
	written, err := t.write(req, ref)
	var refusal *apierrors.StatusError
	if errors.As(err, &refusal) {
		status := refusal.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		return encode(int(status.Code), status)
	} else if err != nil {
		return nil, err
	}
	return encode(http.StatusOK, written)
}

func encode(code int, body any) (*http.Response, error) {
	text, err := json.Marshal(body)
	return respond(code, io.NopCloser(bytes.NewReader(text))), err
}

func respond(code int, body io.ReadCloser) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}

type list struct {
	Metadata metav1.ListMeta              `json:"metadata"`
	Items    []*unstructured.Unstructured `json:"items"`
}

func (s *Server) list(resource string) list {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := list{Metadata: metav1.ListMeta{ResourceVersion: strconv.Itoa(len(s.log))}}
	for ref, o := range s.objects {
		if ref.Resource == resource {
			l.Items = append(l.Items, o)
		}
	}
	return l
}

// watch streams the changes to a resource that come after a version, until ctx ends.
func (s *Server) watch(ctx context.Context, resource string, version int) io.ReadCloser {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() {
		writer.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.grown.Broadcast()
	})
	go func() {
		for stream := json.NewEncoder(writer); ctx.Err() == nil; {
			for _, c := range s.changesAfter(ctx, version) {
				if version++; c.ref.Resource == resource && stream.Encode(c) != nil {
					return
				}
			}
		}
	}()
	return reader
}

// changesAfter waits until there are some, or ctx ends.
func (s *Server) changesAfter(ctx context.Context, version int) []change {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.log) == version && ctx.Err() == nil {
		s.grown.Wait()
	}
	return s.log[version:]
}

// write creates an object, replaces one or applies a merge patch, if the resourceVersion in the body still holds.
func (t transport) write(req *http.Request, ref Ref) (*unstructured.Unstructured, error) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	var given metav1.PartialObjectMetadata
	if err := json.Unmarshal(body, &given); err != nil {
		return nil, err
	}
	if req.Method == http.MethodPost {
		ref.Name = given.Name
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.writes = append(t.writes, Write{t.replica, ref})
	old, resource := t.objects[ref], schema.GroupResource{Resource: ref.Resource}
	switch {
	case t.refused[ref.Resource]:
		return nil, apierrors.NewForbidden(resource, ref.Name, errors.New("the test refuses it"))
	case req.Method == http.MethodPost:
	case old == nil:
		return nil, apierrors.NewNotFound(resource, ref.Name)
	case given.ResourceVersion != "" && given.ResourceVersion != old.GetResourceVersion():
		return nil, apierrors.NewConflict(resource, ref.Name, errors.New("it has changed"))
	case req.Method == http.MethodPatch:
		text, _ := json.Marshal(old) // It came from JSON.
		if body, err = jsonpatch.MergePatch(text, body); err != nil {
			return nil, err
		}
	}
	next := &unstructured.Unstructured{}
	if err := json.Unmarshal(body, next); err != nil {
		return nil, err
	}
	t.store(ref, next)
	return next, nil
}
