package source

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"syscall"

	netheader "knative.dev/networking/pkg/http/header"
	"knative.dev/pkg/websocket"
)

// ActivatorHealth is what an activator's health check shows of its socket to the autoscaler.
type ActivatorHealth uint8

const (
	// HealthUnknown is for an activator that cannot be reached, or for which a proxy answers.
	HealthUnknown ActivatorHealth = iota
	// HasSocket and HasNoSocket are its own answers.
	HasSocket
	HasNoSocket
	// NotServing is for one that does not listen, does not reply, or is shutting down.
	NotServing
)

var healthClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// AskActivator makes the kubelet's probe of the activator at a host and port, and waits until ctx ends.
func AskActivator(ctx context.Context, address string) ActivatorHealth {
	var accepted atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { accepted.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
	if err != nil {
		return HealthUnknown
	}
	request.Header.Set(netheader.KubeletProbeKey, "activator")
	response, err := healthClient.Do(request)
	if err != nil {
		// The kernel accepts connections for a process that hangs.
		var netErr net.Error
		if accepted.Load() && errors.As(err, &netErr) && netErr.Timeout() || errors.Is(err, syscall.ECONNREFUSED) {
			return NotServing
		}
		return HealthUnknown
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // What did arrive is enough.
	switch {
	case response.StatusCode == http.StatusOK:
		return HasSocket
	case response.StatusCode != http.StatusInternalServerError:
		return HealthUnknown
	case bytes.Contains(body, []byte(websocket.ErrConnectionNotEstablished.Error())):
		return HasNoSocket
	}
	return NotServing
}
