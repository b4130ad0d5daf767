package source

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	netheader "knative.dev/networking/pkg/http/header"
	"knative.dev/pkg/websocket"
)

func TestAskActivator(t *testing.T) {
	answer := func(code int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if !netheader.IsKubeletProbe(r) {
				t.Error("The activator would take this for a request")
			}
			http.Error(w, body, code)
		}
	}
	for name, test := range map[string]struct {
		handler http.HandlerFunc
		want    ActivatorHealth
	}{
		"connected":        {answer(200, ""), HasSocket},
		"dialling":         {answer(500, websocket.ErrConnectionNotEstablished.Error()), HasNoSocket},
		"shutting down":    {answer(500, "received SIGTERM from kubelet"), NotServing},
		"denied by a mesh": {answer(403, "RBAC: access denied"), HealthUnknown},
		"reset by a mesh":  {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, HealthUnknown},
	} {
		server := httptest.NewServer(test.handler)
		if got := AskActivator(t.Context(), server.Listener.Addr().String()); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
		server.Close()
	}
}

func TestAskActivatorThatHangs(t *testing.T) {
	server := httptest.NewUnstartedServer(nil)
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	if got := AskActivator(ctx, server.Listener.Addr().String()); got != NotServing {
		t.Errorf("got %d, want %d", got, NotServing)
	}
}
