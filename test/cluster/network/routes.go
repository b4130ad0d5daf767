package main

import (
	"net"
	"net/http"
	"slices"
	"strings"

	"k8s.io/client-go/tools/cache"
	"knative.dev/networking/pkg/apis/networking/v1alpha1"
)

const byHost = "host"

var hostIndexers = cache.Indexers{byHost: func(object any) ([]string, error) {
	var hosts []string
	for _, rule := range object.(*v1alpha1.Ingress).Spec.Rules {
		hosts = append(hosts, rule.Hosts...)
	}
	return hosts, nil
}}

// route returns the first path of an Ingress that matches the request.
func route(ingresses cache.Indexer, r *http.Request) (v1alpha1.HTTPIngressPath, bool) {
	host := r.Host
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	objects, _ := ingresses.ByIndex(byHost, host) // Fails only for an unknown index.
	for _, object := range objects {
		for _, rule := range object.(*v1alpha1.Ingress).Spec.Rules {
			for _, path := range paths(rule) {
				if slices.Contains(rule.Hosts, host) && matches(path, r) {
					return path, true
				}
			}
		}
	}
	return v1alpha1.HTTPIngressPath{}, false
}

func paths(rule v1alpha1.IngressRule) []v1alpha1.HTTPIngressPath {
	if rule.HTTP == nil {
		return nil
	}
	return rule.HTTP.Paths
}

func matches(path v1alpha1.HTTPIngressPath, r *http.Request) bool {
	for name, match := range path.Headers {
		if r.Header.Get(name) != match.Exact {
			return false
		}
	}
	return len(path.Splits) > 0 && strings.HasPrefix(r.URL.Path, path.Path)
}

// pickSplit returns the split that owns a point from 0 to 99.
func pickSplit(splits []v1alpha1.IngressBackendSplit, point int) v1alpha1.IngressBackendSplit {
	for _, split := range splits {
		if point -= split.Percent; point < 0 {
			return split
		}
	}
	return splits[0] // A lone split need not state its share.
}
