package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/networking/pkg/http/header"
)

// routed returns nil if the ingress serves a Route as it now stands. Traefik calls a Route ready up to 2 s before it
// applies it, and without looking whether kube-proxy leads anywhere yet.
func (r *Rig) routed(route, host string) error {
	ctx, cancel := context.WithTimeout(r.Ctx, 2*time.Second)
	defer cancel()
	if r.Local {
		shares, err := r.shares(ctx, route)
		if err != nil {
			return err
		}
		served, err := r.traefikShares(ctx, route)
		if err != nil {
			return err
		}
		if !maps.Equal(served, shares) {
			return fmt.Errorf("the ingress divides the traffic as %v, and not yet as %v", served, shares)
		}
		for backend, percent := range shares {
			if percent == 0 {
				continue
			}
			if err := probe(ctx, backend, host); err != nil {
				return err
			}
		}
	}
	return probe(ctx, "http://"+r.Ingress, host)
}

// shares returns the percentage that a Route's Ingress asks for each backend, by the URL of its cluster IP.
func (r *Rig) shares(ctx context.Context, route string) (map[string]int, error) {
	ingress, err := r.Networking.NetworkingV1alpha1().Ingresses(r.Namespace).Get(ctx, route, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	shares := map[string]int{}
	for _, split := range ingress.Spec.Rules[0].HTTP.Paths[0].Splits {
		service, err := r.Kube.CoreV1().Services(split.ServiceNamespace).Get(ctx, split.ServiceName, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		shares["http://"+net.JoinHostPort(service.Spec.ClusterIP, split.ServicePort.String())] += split.Percent
	}
	return shares, nil
}

// traefikShares is shares as Traefik has them in force.
func (r *Rig) traefikShares(ctx context.Context, route string) (map[string]int, error) {
	type service struct {
		Weighted struct {
			Services []struct {
				Name   string
				Weight int
			}
		}
		LoadBalancer struct{ Servers []struct{ URL string } }
	}
	read := func(name string) (s service, err error) {
		body, err := fetch(ctx, "http://"+r.ingressAPI+"/api/http/services/"+name+"@knative", r.ingressAPI, http.Header{})
		if err == nil {
			err = json.Unmarshal(body, &s)
		}
		return s, err
	}
	whole, err := read(r.Namespace + "-" + route + "-rule-0-path-0-wrr")
	if err != nil {
		return nil, err
	}
	shares := map[string]int{}
	for _, split := range whole.Weighted.Services {
		part, err := read(split.Name)
		if err != nil {
			return nil, err
		}
		for _, server := range part.LoadBalancer.Servers {
			shares[server.URL] += split.Weight
		}
	}
	return shares, nil
}

// probe sends Knative's network probe. The activator or the queue-proxy answers it without counting it, so it wakes nothing.
func probe(ctx context.Context, url, host string) error {
	_, err := fetch(ctx, url, host, http.Header{header.ProbeKey: {header.ProbeValue}, header.HashKey: {header.HashValueOverride}})
	return err
}

// fetch returns the body of an answer with status 200.
func fetch(ctx context.Context, url, host string, headers http.Header) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Host, request.Header = host, headers
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
