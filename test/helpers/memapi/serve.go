package memapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/types"
)

// Serve answers a Call.
func (s *Server) Serve(c Call) *http.Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	old, version := s.objects[c.Key], c.given().ResourceVersion
	switch {
	case c.URL.Query().Has("watch"):
		return respond(http.StatusOK, s.watch(c))
	case c.Method == http.MethodPost:
		return s.write(c, &Object{})
	case c.Name == "":
		return s.list(c)
	case old == nil:
		return Refusal(http.StatusNotFound, fmt.Sprintf("%s %q not found", c.Resource, c.Name))
	case !c.Writes():
	case c.Method == http.MethodDelete:
		s.remove(c.Key)
	case version != "" && version != old.GetResourceVersion():
		return Refusal(http.StatusConflict, fmt.Sprintf("%s %q has changed", c.Resource, c.Name))
	case c.Method == http.MethodPatch:
		return s.write(c, old.DeepCopy())
	default:
		return s.write(c, &Object{})
	}
	return Reply(http.StatusOK, old)
}

// write stores an object with a Call's body merged into it.
func (s *Server) write(c Call, o *Object) *http.Response {
	if err := Merge(o, string(c.Payload)); err != nil {
		return Refusal(http.StatusBadRequest, err.Error())
	}
	o.SetNamespace(c.Namespace)
	o.SetGeneration(0) // A client has no say in it.
	if c.Method == http.MethodPost {
		o.SetUID(types.UID(c.Name))
		o.SetGeneration(1)
	}
	if c.Writes() {
		s.store(c.Key, o)
	}
	return Reply(http.StatusOK, o)
}

// Merge applies a JSON merge patch.
func Merge(o *Object, patch string) error {
	text := []byte("{}")
	if o.Object != nil {
		text, _ = o.MarshalJSON() // It came from JSON.
	}
	text, err := jsonpatch.MergePatch(text, []byte(patch))
	if err != nil {
		return err
	}
	o.Object = nil
	return o.UnmarshalJSON(text)
}

func (s *Server) list(c Call) *http.Response {
	items, kind := []*Object{}, "List"
	if c.Header.Get("Accept") != "application/json" {
		kind = "" // A typed client knows no List, and assumes the kind that it asked for.
	}
	for key, o := range s.objects {
		if c.selects(key, o) {
			items, kind = append(items, o), o.GetKind()+"List"
		}
	}
	slices.SortFunc(items, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return Reply(http.StatusOK, map[string]any{
		"apiVersion": c.apiVersion, "kind": kind, "items": items,
		"metadata": map[string]string{"resourceVersion": strconv.Itoa(len(s.log))},
	})
}

// watch streams the changes that come after a Call's version, until its context ends.
func (s *Server) watch(c Call) io.ReadCloser {
	ctx := c.Context()
	version, _ := strconv.Atoi(c.URL.Query().Get("resourceVersion")) // With none, from the start.
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() {
		writer.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.grown.Broadcast()
	})
	go func() {
		for stream := json.NewEncoder(writer); ctx.Err() == nil; {
			for _, next := range s.changesAfter(ctx, version) {
				if version++; c.selects(next.key, next.Object) && stream.Encode(next) != nil {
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
