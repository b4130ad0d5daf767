package override

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/prewarm"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/schedule"
)

const (
	// unmeasuredLead is the lead while no pod has been seen to start.
	unmeasuredLead  = 2 * time.Minute
	leadMargin      = 15 * time.Second
	maxMeasuredLead = time.Hour
)

// The types of an override's conditions.
const (
	ConditionReady     = "Ready"
	ConditionConflict  = "Conflict"
	ConditionPodsReady = "PodsReady"
)

// Phase is where an override is in its schedule.
type Phase string

// The values of status.phase.
const (
	Scheduled Phase = "Scheduled"
	Preparing Phase = "Preparing"
	Active    Phase = "Active"
	Expired   Phase = "Expired"
	Invalid   Phase = "Invalid"
)

// Service is what overrides need to know of a Knative Service. One with no
// Name holds a Revision that belongs to none.
type Service struct {
	Name      string
	Labels    labels.Set
	Revisions []string
	Route     rollout.Route
	// StartTime is how long its pods take to become ready; 0 is not measured.
	StartTime time.Duration
}

// Standing is what one Rule is doing.
type Standing struct {
	Rule  *Rule
	Phase Phase
	// Open is the opening that holds the present, if Phase is Active. Next is
	// the one to come, or zero.
	Open, Next schedule.Opening
	// Lead is the longest, over the Services targeted.
	Lead time.Duration
	// Targets is the routed Revisions that it names or picks, and Affected those
	// that it applies to now.
	Targets, Affected []string
	// Found is set if it names or picks anything that exists.
	Found bool

	// early is the Services whose floor has opened for Next.
	early map[string]bool
}

// Outcome is what the overrides of one namespace do at one time.
type Outcome struct {
	// Effects is by Revision, and leaves out those with none.
	Effects   map[string]Effect
	Standings map[string]*Standing
	// Until is when time alone may next change the Outcome; zero is never.
	Until time.Time

	now      time.Time
	previous *Outcome
}

// Resolve works out what rules, which are sorted by name, do to services.
//
// The previous Outcome may be nil. It only keeps open a floor that has opened
// early, when the pods that it starts prove quicker than those measured before.
func Resolve(now time.Time, rules []*Rule, services []Service, previous *Outcome) *Outcome {
	o := &Outcome{Effects: map[string]Effect{}, Standings: make(map[string]*Standing, len(rules)), now: now, previous: previous}
	byService, byRevision := map[string][]*Standing{}, map[string][]*Standing{}
	var bySelector []*Standing
	for _, r := range rules {
		s := o.stand(r)
		switch {
		case r.Service != "":
			byService[r.Service] = append(byService[r.Service], s)
		case r.Revision != "":
			byRevision[r.Revision] = append(byRevision[r.Revision], s)
		default:
			bySelector = append(bySelector, s)
		}
	}
	for i := range services {
		svc := &services[i]
		matching := byService[svc.Name]
		for _, s := range bySelector {
			if svc.Name != "" && s.Rule.Selector.Matches(svc.Labels) {
				matching = append(matching, s)
			}
		}
		o.applyToService(svc, matching)
		for _, name := range svc.Revisions {
			o.add(name, o.combine(svc, byRevision[name], []string{name}))
		}
	}
	o.previous = nil
	return o
}

func (o *Outcome) stand(r *Rule) *Standing {
	s := &Standing{Rule: r, Phase: Expired}
	o.Standings[r.Name] = s
	if next, ok := r.Schedule.Next(o.now); ok {
		s.Phase, s.Next = Scheduled, next
		o.changesAt(next.Start)
	}
	if open, ok := r.Schedule.Open(o.now); ok {
		s.Phase, s.Open = Active, open
		o.changesAt(open.End)
	}
	return s
}

func (o *Outcome) applyToService(svc *Service, standings []*Standing) {
	if len(standings) == 0 {
		return
	}
	routed := slices.DeleteFunc(slices.Clone(svc.Revisions), func(name string) bool { return !svc.Route.Reaches(name) })
	whole := o.combine(svc, standings, routed)
	if whole == (Effect{}) {
		return
	}
	parts := spread(&whole, &svc.Route)
	for _, name := range svc.Revisions {
		part, ok := parts[name]
		if !ok {
			part = aside(&whole, svc.Route.Reaches(name))
		}
		o.add(name, part)
	}
}

// combine returns the joint Effect of rules that target revisions of svc.
func (o *Outcome) combine(svc *Service, standings []*Standing, revisions []string) Effect {
	var joint Effect
	for _, s := range standings {
		s.Found, s.Targets = true, append(s.Targets, revisions...)
		early, soon := o.opensEarly(s, svc)
		if soon {
			joint.merge(&Effect{Coming: s.Rule.Effect.Floor()})
		}
		switch {
		case s.Phase == Active:
			joint.merge(&s.Rule.Effect)
		case early:
			s.Phase = Preparing
			joint.merge(s.Rule.Effect.early())
		default:
			continue
		}
		s.Affected = append(s.Affected, revisions...)
	}
	return joint
}

// opensEarly reports whether the floor of the next opening applies to svc already, or else
// will so soon that it is cheaper to keep pods than to replace them.
func (o *Outcome) opensEarly(s *Standing, svc *Service) (early, soon bool) {
	r := s.Rule
	if s.Next.Start.IsZero() || r.Effect.Floor().Pods == 0 || r.Effect.StopBy != "" {
		return false, false
	}
	lead := r.Lead(svc.StartTime)
	s.Lead = max(s.Lead, lead)
	if opens := s.Next.Start.Add(-lead); opens.After(o.now) && !o.openedEarly(s, svc) {
		stays := opens.Add(-prewarm.Stay(svc.StartTime))
		o.changesAt(stays)
		o.changesAt(opens)
		return false, !stays.After(o.now)
	}
	if s.early == nil {
		s.early = map[string]bool{}
	}
	s.early[svc.Name] = true
	return true, false
}

func (o *Outcome) openedEarly(s *Standing, svc *Service) bool {
	if o.previous == nil || s.Rule.lead != nil {
		return false
	}
	before := o.previous.Standings[s.Rule.Name]
	return before != nil && before.Rule.lead == nil && before.Next.Start.Equal(s.Next.Start) && before.early[svc.Name]
}

// Lead returns how early the floor opens for pods that take startTime to
// become ready. The default is half as long again, plus a margin: 30s for 10s.
func (r *Rule) Lead(startTime time.Duration) time.Duration {
	switch {
	case r.lead != nil:
		return *r.lead
	case startTime <= 0:
		return max(unmeasuredLead, min(r.LastLead, maxMeasuredLead))
	}
	return min(startTime+startTime/2+leadMargin, maxMeasuredLead).Round(time.Second)
}

func (o *Outcome) add(revision string, e Effect) {
	if e != (Effect{}) {
		joint := o.Effects[revision]
		joint.merge(&e)
		o.Effects[revision] = joint
	}
}

func (o *Outcome) changesAt(t time.Time) {
	if t.After(o.now) && (o.Until.IsZero() || t.Before(o.Until)) {
		o.Until = t
	}
}
