package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/subject"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// deployFlags are for a Service of several Revisions, and for the cluster that they run in.
type deployFlags struct {
	deployAt, rollbackAt []string
	fails                bool
	duration             time.Duration
	room                 int32
	nodeTime, ingressLag time.Duration

	// deploys and rollbacks are what check read.
	deploys, rollbacks []moment
}

// moment is a time in a run, for one Service or, with no name, for each.
type moment struct {
	service string
	at      time.Duration
}

func (f *deployFlags) addTo(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.deployAt, "deploy-at", nil, "Times at which a new Revision is deployed, as in 5m, or 5m,5m7s, or shop=5m for one of several Services")
	flags.BoolVar(&f.fails, "deploy-fails", false, "The last deploy's pods never become ready")
	flags.StringSliceVar(&f.rollbackAt, "rollback-at", nil, "Time at which all traffic is moved back to the previous Revision by hand, as in 20m or shop=20m")
	flags.Var((*typedDuration)(&f.duration), "rollout-duration", "Time over which Serving moves traffic to a new Revision (default: the Service's annotation)")
	flags.Var((*typedDuration)(&f.ingressLag), "ingress-lag", "Time that traffic takes to follow the Route's status")
	flags.Int32Var(&f.room, "room", 0, "Pods that the cluster has room for, terminating ones included (default: no limit)")
	flags.Var((*typedDuration)(&f.nodeTime), "node-time", "Time after which a pod that finds no --room gets a new node; implies pod-is-always-schedulable (default: never)")
}

// check is told the Services, and the pods that each begins with.
func (f *deployFlags) check(flags *pflag.FlagSet, services []*subject.Subject, pods int32) (err error) {
	switch all := int64(pods) * int64(len(services)); {
	case f.room < 0 || f.room > sim.MaxPods:
		return fmt.Errorf("--room %d: use a number from 1 to %d", f.room, sim.MaxPods)
	case f.room > 0 && int64(f.room) < all:
		return fmt.Errorf("--room %d: it must hold the %d of --pods", f.room, all)
	case flags.Changed("node-time") && f.room == 0:
		return errors.New("--node-time needs --room: with no limit, no pod waits for a node")
	case flags.Changed("node-time") && f.nodeTime == 0:
		return errors.New("--node-time 0: for nodes that come at once, leave out --room")
	case f.deployAt == nil && (f.fails || f.duration > 0):
		return errors.New("--deploy-fails and --rollout-duration need a --deploy-at")
	case f.deployAt == nil && f.rollbackAt == nil && f.ingressLag > 0:
		return errors.New("--ingress-lag needs traffic that moves: add --deploy-at or --rollback-at")
	}
	if f.deploys, err = parseMoments("--deploy-at", f.deployAt, services); err == nil {
		f.rollbacks, err = parseMoments("--rollback-at", f.rollbackAt, services)
	}
	return err
}

func parseMoments(flag string, texts []string, services []*subject.Subject) ([]moment, error) {
	moments := make([]moment, len(texts))
	for i, text := range texts {
		m, at := &moments[i], text
		if name, rest, named := strings.Cut(text, "="); named {
			m.service, at = strings.TrimSpace(name), rest
			if !slices.ContainsFunc(services, func(s *subject.Subject) bool { return s.Name() == m.service }) {
				return nil, fmt.Errorf("%s %q: the run has no Service %q", flag, text, m.service)
			}
		}
		if err := (*typedDuration)(&m.at).Set(at); err != nil {
			return nil, fmt.Errorf("%s %q: %w", flag, text, err)
		}
	}
	return moments, nil
}

// timesFor returns a Service's moments in order.
func timesFor(s *subject.Subject, moments []moment) (times []time.Duration) {
	for _, m := range moments {
		if m.service == "" || m.service == s.Name() {
			times = append(times, m.at)
		}
	}
	slices.Sort(times)
	return times
}

// apply adds the flags to a Service's own traffic.
func (f *deployFlags) apply(flags *pflag.FlagSet, s *subject.Subject, svc *sim.Service) error {
	if flags.Changed("rollout-duration") {
		svc.RolloutDuration = f.duration
	}
	svc.Room, svc.NodeTime, svc.IngressLag = f.room, f.nodeTime, f.ingressLag
	deploys, rollbacks := timesFor(s, f.deploys), timesFor(s, f.rollbacks)
	for i, at := range deploys {
		svc.Deploys = append(svc.Deploys, sim.Deploy{At: at, Fails: f.fails && i == len(deploys)-1})
	}
	split := slices.ContainsFunc(svc.Traffic, func(t sim.Target) bool { return t.Revision != svc.Traffic[0].Revision })
	switch {
	case len(deploys)+len(svc.Traffic) > sim.MaxRevisions:
		return fmt.Errorf("--deploy-at: a run holds at most %d Revisions", sim.MaxRevisions)
	case rollbacks == nil:
		return nil
	case len(rollbacks) > 1:
		return fmt.Errorf("--rollback-at: give Service %q one time, as its traffic stays where it is moved to", s.Name())
	case rollbacks[0] == 0:
		return errors.New("--rollback-at 0: use a time after the start, as in 20m")
	case !split && (deploys == nil || deploys[0] >= rollbacks[0]):
		return fmt.Errorf("--rollback-at %v: Service %q has no previous Revision then: add an earlier --deploy-at", rollbacks[0], s.Name())
	}
	svc.RollbackAt = rollbacks[0]
	return nil
}

// warnOfDeploys tells of what will not go as the flags suggest, in a run of a length.
func warnOfDeploys(w io.Writer, length time.Duration, scenarios ...*sim.Scenario) {
	var told []string
	warn := func(text string) {
		if !slices.Contains(told, text) {
			told = append(told, text)
		}
	}
	warnIfLate := func(what string, at time.Duration) {
		if at >= length {
			warn(fmt.Sprintf("the %s at %v comes after the run, which ends at %v", what, at, length.Round(time.Second)))
		}
	}
	for _, s := range scenarios {
		var last time.Duration
		if deploys := s.Service.Deploys; deploys != nil {
			last = deploys[len(deploys)-1].At
			warnIfLate("deploy", last)
		} else if t := s.Service.Traffic; len(t) == 2 && t[0].Revision == t[1].Revision && !t[0].Latest && t[1].Latest && t[0].Percent > 0 {
			warn(fmt.Sprintf("the canary gets its %d%% only from a deploy on: add --deploy-at", t[1].Percent))
		}
		if at := s.Service.RollbackAt; at > 0 {
			if warnIfLate("rollback", at); last >= at {
				warn(fmt.Sprintf("the deploy at %v gets no traffic, because the rollback has pinned it all to one Revision", last))
			}
		}
		if s.StartTime > s.Deadline {
			warn(fmt.Sprintf("pods take %v to start, and Serving fails a new Revision at its progress deadline of %v: raise %s on the template",
				s.StartTime, s.Deadline, serving.ProgressDeadlineAnnotationKey))
		}
	}
	writeWarnings(w, told...)
}
