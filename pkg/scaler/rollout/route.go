package rollout

import (
	"maps"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Route is where a Service's traffic goes, and where it is about to go.
type Route struct {
	// Present is the traffic as it is.
	Present Split
	// Pinned is what the Route asks for Revisions by name, and Latest the
	// percentage that it asks for the latest ready one.
	Pinned Split
	Latest int64
	// Candidates is the Revisions that "latest ready" means or may come to
	// mean, oldest first. It is empty if the Route does not follow it.
	Candidates []string
	// Duration is how long Serving takes to move traffic to a new latest Revision; 0 is at once.
	Duration time.Duration
	// Settled is set once the ingress follows Present.
	Settled bool
}

// Reaches reports whether requests go to a Revision, or may come to.
func (r *Route) Reaches(name string) bool {
	_, present := r.Present[name]
	_, pinned := r.Pinned[name]
	return present || pinned || r.candidate(name)
}

// Sends reports whether a Revision has a share of the traffic, or may come to: one that only a tag leads to has none.
func (r *Route) Sends(name string) bool {
	return r.Present[name] > 0 || r.Pinned[name] > 0 || r.candidate(name)
}

func (r *Route) candidate(name string) bool { return slices.Contains(r.Candidates, name) }

// Equal reports whether two Routes divide the traffic alike.
func (r *Route) Equal(o *Route) bool {
	return maps.Equal(r.Present, o.Present) && maps.Equal(r.Pinned, o.Pinned) && r.Latest == o.Latest && slices.Equal(r.Candidates, o.Candidates)
}

// apportion gives each Revision its fractions of the traffic. successor may be nil.
func (r *Route) apportion(members []*Member, successor *Member) {
	// Every Revision with a share is a member.
	present, asked := int64(0), r.Latest
	for _, m := range members {
		present, asked = present+r.Present[m.Name], asked+r.Pinned[m.Name]
	}
	for _, m := range members {
		pinned := float64(r.Pinned[m.Name]) / float64(max(asked, 1))
		m.present, m.coming, m.final = float64(r.Present[m.Name])/float64(max(present, 1)), pinned, pinned
		if r.candidate(m.Name) {
			m.coming = float64(r.Pinned[m.Name]+r.Latest) / float64(max(asked, 1))
		}
		if m == successor || successor == nil {
			m.final = m.coming
		}
	}
}

// splits is the traffic as it is, and each way in which it may come to be.
func (r *Route) splits() []Split {
	if len(r.Candidates) == 0 {
		return []Split{r.Present, r.Pinned}
	}
	all := []Split{r.Present}
	for _, latest := range r.Candidates {
		split := Split{latest: r.Latest}
		for name, percent := range r.Pinned {
			split[name] += percent
		}
		all = append(all, split)
	}
	return all
}

// highest gives each Revision the most that it gets of any split.
func (r *Route) highest(divide func(Split) map[string]int32) map[string]int32 {
	most := map[string]int32{}
	for _, split := range r.splits() {
		for name, pods := range divide(split) {
			most[name] = max(most[name], pods)
		}
	}
	return most
}

// Floors divides a floor by traffic, so that each part fits under its part of
// the ceiling, which is 0 for none.
func (r *Route) Floors(floor, ceiling int32) map[string]int32 {
	return r.highest(func(s Split) map[string]int32 { return s.floors(floor, ceiling) })
}

// Shares divides pods by traffic, and leaves no Revision that has any without one.
func (r *Route) Shares(pods int32) map[string]int32 {
	return r.highest(func(s Split) map[string]int32 { return s.divide(pods, true) })
}

// Divide turns a Revision's min-scale, max-scale and buffer from the Service's
// totals into its own part. One with no traffic takes none of the floor or the buffer.
func (r *Route) Divide(name string, p *rules.Policy) {
	p.Min = r.Floors(p.Min, p.Max)[name]
	if ceiling := r.Shares(p.Max)[name]; p.Max > 0 && ceiling > 0 {
		p.Max = ceiling
	}
	if p.Buffer.Pods > 0 {
		p.Buffer.Pods = r.Shares(p.Buffer.Pods)[name]
	}
}
