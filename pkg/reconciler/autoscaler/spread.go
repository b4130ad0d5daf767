package autoscaler

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/source"
)

const (
	// crowdedRounds is how many scrapes must show it. One may catch the activators dividing the pods anew.
	crowdedRounds = 3
	// crowdedMemory is how long a scrape counts. The cause outlasts the load that shows it.
	crowdedMemory = 2 * time.Minute
)

// spread knows the Revisions whose requests an activator sends to full pods while others have room.
// More pods do little for those, and nothing else shows that they wait. The zero value is ready for use.
type spread struct {
	mu      sync.Mutex
	crowded map[types.UID]*crowding // By PodAutoscaler.
}

type crowding struct {
	rounds int
	expiry *time.Timer
}

// scraped takes in a round, and has changed called whenever explain would answer differently.
func (s *spread) scraped(pa *v1alpha1.PodAutoscaler, round source.Round, changed func()) {
	if !waitsBesideRoom(round, float64(pa.Spec.ContainerConcurrency)) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	uid := pa.UID
	c := s.crowded[uid]
	if c == nil {
		c = &crowding{expiry: time.AfterFunc(crowdedMemory, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.crowded, uid)
			changed()
		})}
		if s.crowded == nil {
			s.crowded = map[types.UID]*crowding{}
		}
		s.crowded[uid] = c
	}
	c.expiry.Reset(crowdedMemory)
	if c.rounds++; c.rounds == crowdedRounds {
		changed()
	}
}

// waitsBesideRoom looks only at what activators sent: one that addresses pods keeps to their limit, and
// requests that go past the activators are not meant to. Readings are means, so half a request counts.
func waitsBesideRoom(round source.Round, limit float64) bool {
	var waiting, room float64
	for _, r := range round.Readings {
		waiting += max(r.Concurrency-r.DirectConcurrency-limit, 0)
		room += max(limit-r.Concurrency, 0)
	}
	return min(waiting, room) >= 0.5
}

func (s *spread) explain(pa *v1alpha1.PodAutoscaler) explanation {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.crowded[pa.UID]; c == nil || c.rounds < crowdedRounds {
		return explanation{ok: true}
	}
	return explanation{warn: true, reason: "QueuedBesideRoom", message: "Requests wait in full pods while others have room. " +
		"An activator does that once it has fallen back on the Revision's cluster IP; kn-headroom doctor gives the cure."}
}
