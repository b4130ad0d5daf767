package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Reply is the test image's answer. Limits are the kernel's quota in millicores, and 0 is none.
type Reply struct {
	Pod           string    `json:"pod"`
	Revision      string    `json:"revision"`
	Started       time.Time `json:"started"`
	Listening     time.Time `json:"listening"`
	StartCPULimit int64     `json:"startCPULimit"`
	CPULimit      int64     `json:"cpuLimit"`
}

// Go silently repeats a request that fails on a reused connection, which would hide the failure.
var client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// Get sends one request through the ingress, with a query such as "sleep=1s" or none.
func (s *Service) Get(query string) Reply {
	s.rig.T.Helper()
	reply, err := s.Go(query)()
	s.rig.Must(err)
	return reply
}

// Go starts one request, and returns a function that waits for its outcome.
func (s *Service) Go(query string) (wait func() (Reply, error)) {
	s.rig.T.Helper()
	var (
		host  = s.Host()
		done  = make(chan struct{})
		reply Reply
		err   error
	)
	ctx, cancel := context.WithTimeout(s.rig.Ctx, s.rig.Timeout)
	go func() {
		defer close(done)
		defer cancel()
		err = send(ctx, s.rig.Ingress, host, query, func(r Reply) { reply = r })
	}()
	return func() (Reply, error) {
		<-done
		return reply, err
	}
}

// Open sends one request and returns when it ends, calling answered as soon as the reply has come. It never
// fails the test, so any goroutine may call it, once Host has been called.
func (s *Service) Open(ctx context.Context, query string, answered func(Reply)) error {
	return send(ctx, s.rig.Ingress, s.host, query, answered)
}

// send calls answered as soon as the reply has come, and returns when the request ends.
func send(ctx context.Context, ingress, host, query string, answered func(Reply)) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+ingress+"/?"+query, http.NoBody)
	if err != nil {
		return err
	}
	request.Host = host
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("%s: %w", host, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, err := io.ReadAll(io.LimitReader(response.Body, 500))
		return errors.Join(fmt.Errorf("%s: %s: %s", host, response.Status, body), err)
	}
	var reply Reply
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return fmt.Errorf("%s: reading the reply: %w", host, err)
	}
	answered(reply)
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return fmt.Errorf("%s: pod %s: %w", host, reply.Pod, err)
	}
	return nil
}
