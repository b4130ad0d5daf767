package leader

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/leaderelection"
)

// family is the leases of one number of buckets, named as knative.dev/pkg names them.
type family struct {
	prefix  string
	buckets int
}

// familyOf gives names such as headroom.controller.00-of-01.
func familyOf(config leaderelection.ComponentConfig) family {
	prefix := config.Component + ".controller"
	return family{prefix: strings.ToLower(cmp.Or(config.LeaseNamesPrefixMapping[prefix], prefix)) + ".", buckets: int(config.Buckets)}
}

func (f family) names() (names []string) {
	for i := range f.buckets {
		names = append(names, fmt.Sprintf("%s%02d%s", f.prefix, i, f.suffix()))
	}
	return names
}

func (f family) suffix() string { return fmt.Sprintf("-of-%02d", f.buckets) }

// rival reports whether a lease covers the same namespaces with another number of buckets.
func (f family) rival(name string) bool {
	return strings.HasPrefix(name, f.prefix) && !strings.HasSuffix(name, f.suffix())
}

// rivals finds the leaders that started with another number of buckets. Their
// leases have other names, so the elector would lead beside them.
type rivals struct {
	api    coordinationclient.LeaseInterface
	family family

	mu   sync.Mutex
	seen map[string]version
}

// version is a lease's resourceVersion, and when it was first seen.
type version struct {
	id    string
	since time.Time
}

func newRivals(api coordinationclient.LeaseInterface, f family) *rivals {
	return &rivals{api: api, family: f, seen: map[string]version{}}
}

// none returns an error unless every rival lease is free. It frees those that
// have run out, or each new process would have to wait them out again.
func (r *rivals) none(ctx context.Context) error {
	all, err := r.api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("looking for other leaders: %w", err)
	}
	for i := range all.Items {
		lease := &all.Items[i]
		if !r.family.rival(lease.Name) || holder(lease) == "" {
			continue
		}
		if r.unchangedFor(lease) < time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second {
			err = fmt.Errorf("%s has another number of buckets, and holds %s: restart it, as it leads until then", holder(lease), lease.Name)
		} else if freeing := vacate(ctx, r.api, lease); freeing != nil {
			err = fmt.Errorf("freeing %s: %w", lease.Name, freeing)
		}
	}
	return err
}

// unchangedFor is by this process's own clock, so clocks need not agree.
func (r *rivals) unchangedFor(lease *coordinationv1.Lease) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen[lease.Name].id != lease.ResourceVersion {
		r.seen[lease.Name] = version{lease.ResourceVersion, time.Now()}
	}
	return time.Since(r.seen[lease.Name].since)
}
