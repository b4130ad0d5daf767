package gauge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// podTimeout bounds one pod's whole reply, and roundTimeout those of all a Revision's pods.
	podTimeout   = 2 * time.Second
	roundTimeout = 5 * time.Second
	// podsAtOnce is for each Revision. They share no workers, so a slow one delays no other.
	podsAtOnce = 32
	// maxReply bounds one pod's reply, and maxRound those of all a Revision's pods.
	maxReply = 4 << 20
	maxRound = 128 << 20
	// maxKept is how many idle connections are kept, over all Revisions.
	maxKept = 4096
)

// Pod is a ready pod.
type Pod struct{ Name, IP string }

// Scraper reads gauges at pods' own addresses. It is safe for concurrent use.
type Scraper struct {
	// A bare transport follows no redirect, and this one uses no proxy and inflates nothing.
	transport  *http.Transport
	podTimeout time.Duration
}

// NewScraper returns a Scraper that keeps a connection to each pod between rounds.
func NewScraper() *Scraper {
	return &Scraper{podTimeout: podTimeout, transport: &http.Transport{
		MaxIdleConns: maxKept, MaxIdleConnsPerHost: 1, IdleConnTimeout: 2 * roundTimeout,
		DisableCompression: true, MaxResponseHeaderBytes: 16 << 10,
	}}
}

// reading is one gauge or histogram of one pod.
type reading struct {
	value float64
	timed observe.Histogram
	err   error
}

// Read asks each pod once, and returns a Usage for each of the poll's measures.
// The poll's endpoint has a port.
func (s *Scraper) Read(ctx context.Context, poll observe.Poll, pods []Pod) []observe.Usage {
	selectors := make([]Selector, len(poll.Measures))
	for i, m := range poll.Measures {
		selectors[i], _ = ParseSelector(m.Name) // It is a Selector's String.
	}
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	limit := int64(min(maxReply, maxRound/max(1, len(pods))))
	readings := make([][]reading, len(pods))
	var group errgroup.Group
	group.SetLimit(podsAtOnce)
	for p, pod := range pods {
		group.Go(func() error {
			reply, err := s.get(ctx, pod.IP, poll.Endpoint, limit, selectors)
			for i, selector := range selectors {
				r := reading{err: err}
				switch m := poll.Measures[i]; {
				case err != nil:
				case m.IsGauge():
					r.value, r.err = reply.value(selector)
				default:
					r.timed, r.err = reply.histogram(selector, m.Target)
				}
				readings[p] = append(readings[p], r)
			}
			return nil
		})
	}
	_ = group.Wait() // A pod's failure is in its readings.

	usages := make([]observe.Usage, len(selectors))
	for i := range usages {
		usages[i] = sum(poll, i, pods, readings)
	}
	return usages
}

// sum adds up the poll's measure i. Of several faults it names one, the same whatever the pods' order.
func sum(poll observe.Poll, i int, pods []Pod, readings [][]reading) observe.Usage {
	m, u := poll.Measures[i], observe.Usage{ByPod: make(map[string]float64, len(pods))}
	if !m.IsGauge() {
		u = observe.Usage{Timed: make(map[string]observe.Histogram, len(pods))}
	}
	var cause string
	for p, pod := range pods {
		switch r := readings[p][i]; {
		case r.err != nil:
			cause = max(cause, r.err.Error())
		case m.IsGauge():
			u.Add(pod.Name, r.value)
		default:
			u.Timed[pod.Name] = r.timed
		}
	}
	unread := fmt.Sprintf("%s cannot be read at %s: %s", m.Name, poll.Endpoint, cause)
	switch {
	case cause == "":
	case m.IsGauge():
		u.Fault = observe.Fault{Reason: observe.GaugeUnreadable, Text: "the gauge " + unread}
	case len(u.Timed) == 0: // Any pods are a fair sample, and one that has ended no request may have no series.
		u.Fault = observe.Fault{Reason: observe.HistogramUnreadable, Text: "the histogram " + unread}
	}
	return u
}

func (s *Scraper) get(ctx context.Context, ip string, at observe.Endpoint, limit int64, selectors []Selector) (reply, error) {
	// Only an address is dialled, and the path is no part of it.
	address, err := netip.ParseAddr(ip)
	if err != nil {
		return nil, errors.New("the pod has no address")
	}
	target, err := url.ParseRequestURI(at.Path)
	if err != nil {
		return nil, errors.New("the path is not valid")
	}
	target.Scheme, target.Host = "http", netip.AddrPortFrom(address, at.Port).String()

	ctx, cancel := context.WithTimeout(ctx, s.podTimeout)
	defer cancel()
	request := &http.Request{Method: http.MethodGet, URL: target, Header: http.Header{
		"Accept":     {"text/plain;version=0.0.4"},
		"User-Agent": {"headroom-controller"},
	}}
	response, err := s.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, describe(err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 == 3:
		return nil, fmt.Errorf("the reply is a redirect (status %d), which is not followed", status)
	case status != http.StatusOK:
		return nil, fmt.Errorf("the reply has status %d", status)
	case response.ContentLength > limit:
		return nil, errTooLarge
	}
	return readReply(response.Body, limit, selectors)
}

// describe words a failure of the network without the addresses, or the pod's own text, that err holds.
func describe(err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("the reply does not come in time")
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("the connection is refused")
	}
	return errors.New("the connection fails, or the reply is not HTTP/1")
}
