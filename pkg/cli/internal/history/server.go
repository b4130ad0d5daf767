package history

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/util/cert"

	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// queryTimeout is Prometheus's own default.
const queryTimeout = 2 * time.Minute

// Server is anything that has Prometheus's query API.
type Server struct {
	api  promv1.API
	name string
}

// NewServer takes the address of Prometheus's own pages, headers as "Name: value", and the file of the authority to trust, if not the system's.
func NewServer(address string, headers []string, caFile string) (*Server, error) {
	u, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if caFile != "" {
		roots, err := cert.NewPool(caFile)
		if err != nil {
			return nil, fmt.Errorf("--prometheus-ca: %w", err)
		} else if u.Scheme != "https" {
			return nil, errors.New("--prometheus-ca needs a URL that begins with https://")
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	c := client{header: http.Header{}}
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, errors.New("--prometheus-header: use NAME: VALUE, as in 'X-Scope-OrgID: prod'")
		}
		c.header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	c.Client, err = api.NewClient(api.Config{Address: u.String(), RoundTripper: bounded{transport}})
	return &Server{api: promv1.NewAPI(c), name: "Prometheus at " + u.Redacted()}, err
}

func parseAddress(address string) (*url.URL, error) {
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
	return u, nil
}

// String leaves out any password.
func (s *Server) String() string { return s.name }

func (s *Server) queryRange(ctx context.Context, query string, r promv1.Range) (model.Matrix, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	value, _, err := s.api.QueryRange(ctx, query, r) // The client has dealt with warnings.
	if refusal := (*promv1.Error)(nil); errors.As(err, &refusal) && refusal.Type == promv1.ErrBadResponse {
		return nil, fmt.Errorf("%s: the reply is not JSON of the query API: check the URL, and any --prometheus-header", s)
	} else if refusal != nil {
		return nil, fmt.Errorf("%s answers with an error: %.500s", s, strings.TrimSpace(refusal.Msg+" "+refusal.Detail))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	matrix, ok := value.(model.Matrix)
	if !ok {
		return nil, fmt.Errorf("%s: the reply has no history", s)
	}
	return slices.DeleteFunc(matrix, func(s *model.SampleStream) bool { return s == nil }), nil
}

// client adds the user's headers, and says what to do about a failure.
type client struct {
	api.Client
	header http.Header
}

func (c client) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	for name, values := range c.header {
		request.Header[name] = values
	}
	response, body, err := c.Client.Do(ctx, request)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		err = fmt.Errorf("%w: give the certificate of its authority with --prometheus-ca FILE", errors.Unwrap(err))
	case errors.As(err, new(*http.MaxBytesError)):
		err = fmt.Errorf("the reply is over %d MiB: use a shorter --since", trace.MaxReply>>20)
	case errors.As(err, new(*url.Error)):
		err = fmt.Errorf("it does not answer: %w", errors.Unwrap(err))
	case err != nil:
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		err = fmt.Errorf("it answers %s: give credentials with --prometheus-header", response.Status)
	default:
		if err = trace.CheckWhole(body); err != nil {
			err = fmt.Errorf("%w. Try again, or use a shorter --since", err)
		}
	}
	return response, body, err
}

// bounded limits the size of a reply.
type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, trace.MaxReply)
	}
	return response, err
}
