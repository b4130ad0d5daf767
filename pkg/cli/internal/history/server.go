package history

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// queryTimeout is Prometheus's own default.
const queryTimeout = 2 * time.Minute

// Server is anything that has Prometheus's query API.
type Server struct {
	url    *url.URL
	header http.Header
}

// NewServer takes the address of Prometheus's own pages, and headers as "Name: value".
func NewServer(address string, headers []string) (*Server, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--prometheus: use a URL such as http://localhost:9090")
	}
	// People paste the address of the API, or of the page that they are on.
	u.Path, _, _ = strings.Cut(u.Path, "/api/v1/query")
	for _, page := range []string{"/", "/api/v1", "/graph", "/query"} {
		u.Path = strings.TrimSuffix(u.Path, page)
	}
	u.RawPath, u.RawQuery, u.Fragment = "", "", ""
	s := &Server{url: u, header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New("--prometheus-header: use NAME: VALUE, as in 'X-Scope-OrgID: prod'")
		}
		s.header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return s, nil
}

// String leaves out any password.
func (s *Server) String() string { return "Prometheus at " + s.url.Redacted() }

func (s *Server) queryRange(ctx context.Context, query string, start, end time.Time, step time.Duration) (model.Matrix, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	form := url.Values{
		"query": {query}, "start": {strconv.FormatInt(start.Unix(), 10)}, "end": {strconv.FormatInt(end.Unix(), 10)},
		"step": {strconv.Itoa(int(step.Seconds()))},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url.JoinPath("api/v1/query_range").String(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header = s.header.Clone()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer: %w", s, errors.Unwrap(err))
	}
	defer response.Body.Close()
	matrix, err := trace.DecodeReply(response.Body)
	switch {
	case err == nil:
		return matrix, nil
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		return nil, fmt.Errorf("%s answers %s: give credentials with --prometheus-header", s, response.Status)
	}
	return nil, fmt.Errorf("%s answers %s, and %w", s, response.Status, err)
}
