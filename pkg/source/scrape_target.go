package source

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"

	"knative.dev/networking/pkg/http/header"
	"knative.dev/serving/pkg/networking"
)

// target is where a queue-proxy is asked.
type target struct {
	// host is a pod's address, or a Service's name.
	host string
	// passthrough is the Service by which a mesh knows the pod, if it must be told.
	passthrough string
}

func (t target) request(ctx context.Context) (*http.Request, error) {
	address := net.JoinHostPort(t.host, strconv.Itoa(networking.AutoscalingQueueMetricsPort))
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", header.ProtobufMIMEType)
	if t.passthrough != "" {
		req.Host = t.passthrough
		req.Header.Set(header.PassthroughLoadbalancingKey, "true")
	}
	return req, nil
}

// read returns the name and the reading of the pod that answers.
func (t target) read(ctx context.Context, transport http.RoundTripper) (string, Reading, error) {
	req, err := t.request(ctx)
	if err != nil {
		return "", Reading{}, err
	}
	// A bare transport follows no redirect: a pod cannot send us elsewhere.
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return "", Reading{}, err
	}
	defer resp.Body.Close()
	return readReply(resp, new(bytes.Buffer))
}

// readReply reads the body into a buffer, and has reached its end if there is no error.
func readReply(resp *http.Response, body *bytes.Buffer) (string, Reading, error) {
	if resp.StatusCode != http.StatusOK || resp.Header.Get("Content-Type") != header.ProtobufMIMEType {
		return "", Reading{}, fmt.Errorf("the reply is not a queue-proxy's: status %s", resp.Status)
	}
	body.Reset()
	if _, err := body.ReadFrom(io.LimitReader(resp.Body, maxReply+1)); err != nil {
		return "", Reading{}, err
	}
	return parseReading(body.Bytes())
}
