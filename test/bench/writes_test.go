//go:build e2e

package bench

import (
	"regexp"
	"strconv"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

var writeSeries = regexp.MustCompile(`(?m)^apiserver_request_total\{.*` +
	`resource="(deployments|podautoscalers|serverlessservices|metrics|revisions|pods|events)".*` +
	`verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$`)

// writes is a count for each resource.
type writes map[string]float64

// apiWrites is the API server's own count of writes to all that an autoscaler writes, its lease aside.
func apiWrites(r *rig.Rig) writes {
	text, err := r.Kube.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(r.Ctx)
	r.Must(err)
	w := writes{}
	for _, match := range writeSeries.FindAllSubmatch(text, -1) {
		n, err := strconv.ParseFloat(string(match[2]), 64)
		r.Must(err)
		w[string(match[1])] += n
	}
	if len(w) == 0 {
		r.T.Fatal("the API server's metrics show no write at all")
	}
	return w
}

func (w writes) since(before writes) writes {
	added := writes{}
	for resource, n := range w {
		if n > before[resource] {
			added[resource] = n - before[resource]
		}
	}
	return added
}

func (w writes) total() (sum float64) {
	for _, n := range w {
		sum += n
	}
	return sum
}

// settle waits until nothing has been written for a time, or gives up on an autoscaler that keeps writing.
func settle(r *rig.Rig, quiet time.Duration) {
	// The KPA needs minutes for a write or two to each of 500 Revisions.
	const patience = 4 * time.Minute
	for began, before := time.Now(), apiWrites(r); ; {
		time.Sleep(quiet)
		after := apiWrites(r)
		if recent := after.since(before); len(recent) == 0 || time.Since(began) > patience {
			r.Logf("%v writes in the last %s", recent.total(), quiet)
			return
		}
		before = after
	}
}
