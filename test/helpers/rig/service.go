package rig

import (
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// Service is a Knative Service in the test's namespace.
type Service struct {
	Name string
	// Revision is the newest one. Edit and Update replace it.
	Revision *Revision

	rig  *Rig
	host string
	// cpuLimit is in millicores, and set by Computes.
	cpuLimit int64
	// backend is set by Behind.
	backend    *Backend
	takesTurns bool
}

// Route waits until a Route of its own is ready, and returns a Service that is good only for sending requests to it.
func (r *Rig) Route(name string) *Service {
	r.T.Helper()
	s := &Service{rig: r, Name: name}
	r.Eventually("Route "+name+" Ready", func() error {
		route, err := r.Serving.ServingV1().Routes(r.Namespace).Get(r.Ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if !route.IsReady() {
			return fmt.Errorf("it has %s", describeConditions(route.Status.Conditions))
		}
		s.host = route.Status.URL.Host
		return r.routed(name, s.host)
	})
	return s
}

// Object reads the Service.
func (s *Service) Object() *servingv1.Service {
	s.rig.T.Helper()
	service, err := s.get()
	s.rig.Must(err)
	return service
}

func (s *Service) get() (*servingv1.Service, error) {
	return s.rig.Serving.ServingV1().Services(s.rig.Namespace).Get(s.rig.Ctx, s.Name, metav1.GetOptions{})
}

// WaitReady waits until the Service's latest spec is Ready and routed.
func (s *Service) WaitReady() {
	s.rig.T.Helper()
	s.rig.Eventually(s.Name+" Ready", func() error {
		service, err := s.get()
		if err != nil {
			return err
		}
		if !service.IsReady() {
			return fmt.Errorf("it has %s", describeConditions(service.Status.Conditions))
		}
		return s.routed(service)
	})
}

func (s *Service) routed(service *servingv1.Service) error {
	if service.Status.URL == nil {
		return errors.New("it has no URL")
	}
	err := s.rig.routed(s.Name, service.Status.URL.Host)
	if err == nil && s.host == "" { // Callers may be reading it.
		s.host = service.Status.URL.Host
	}
	return err
}

// Edit changes the template's annotations (see Builder.Set) the way `kn service update --annotation` does.
// It returns the new Revision as soon as that exists; WaitReady waits for the traffic to move.
func (s *Service) Edit(pairs ...string) *Revision {
	s.rig.T.Helper()
	return s.Update(func(service *servingv1.Service) {
		template := &service.Spec.Template.ObjectMeta
		template.Name = ""
		s.rig.annotate(template, pairs)
		metav1.SetMetaDataAnnotation(template, "client.knative.dev/updateTimestamp", time.Now().UTC().Format(time.RFC3339Nano))
	})
}

// Update makes any change to the Service, and returns its newest Revision.
func (s *Service) Update(change func(*servingv1.Service)) *Revision {
	r := s.rig
	r.T.Helper()
	r.Must(retryOnConflict(func() error {
		service := s.Object()
		change(service)
		_, err := r.Serving.ServingV1().Services(r.Namespace).Update(r.Ctx, service, metav1.UpdateOptions{})
		return err
	}))
	s.awaitRevision()
	return s.Revision
}

// Split divides the traffic by percentages, and waits until the ingress follows them.
func (s *Service) Split(percents map[*Revision]int64) {
	s.rig.T.Helper()
	var traffic []servingv1.TrafficTarget
	for revision, percent := range percents {
		traffic = append(traffic, servingv1.TrafficTarget{RevisionName: revision.Name, Percent: &percent})
	}
	s.Update(func(service *servingv1.Service) { service.Spec.Traffic = traffic })
	s.WaitReady()
}

// awaitRevision asks the Configuration, because a Service that has seen its new spec still names the old Revision for a moment.
func (s *Service) awaitRevision() {
	r := s.rig
	r.T.Helper()
	r.Eventually("a Revision for "+s.Name, func() error {
		service, err := s.get()
		if err != nil {
			return err
		}
		config, err := r.Serving.ServingV1().Configurations(r.Namespace).Get(r.Ctx, s.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if service.Status.ObservedGeneration != service.Generation || config.Status.ObservedGeneration != config.Generation ||
			config.Status.LatestCreatedRevisionName == "" {
			return errors.New("the latest spec has not been acted on")
		}
		s.Revision = r.Revision(config.Status.LatestCreatedRevisionName)
		return nil
	})
}

// Host returns the name by which the ingress knows the Service, once it does.
func (s *Service) Host() string {
	s.rig.T.Helper()
	if s.host == "" {
		s.rig.Eventually("a route to "+s.Name, func() error {
			service, err := s.get()
			if err != nil {
				return err
			}
			return s.routed(service)
		})
	}
	return s.host
}

// retryOnConflict outlasts the burst of status writes that follows a change.
func retryOnConflict(update func() error) error {
	backoff := retry.DefaultRetry
	backoff.Steps, backoff.Duration = 50, 100*time.Millisecond
	return retry.RetryOnConflict(backoff, update)
}
