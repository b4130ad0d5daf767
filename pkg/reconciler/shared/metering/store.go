package metering

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

const (
	// StoreLabel is on each ConfigMap that holds usage, and names the namespace whose usage it is.
	StoreLabel = "scaling.headroom.dev/usage"
	storeKey   = "usage.json.gz"

	// storeEvery is the most usage that the loss of every controller takes with it, while the API server takes writes.
	storeEvery = 10 * time.Minute
	checkEvery = time.Minute
	// partPeriods is about how many periods one ConfigMap gets, which keeps it well under the limit of 1 MiB.
	partPeriods = 2048
	// saveWithin bounds each round of writes. The last must fit in a pod's grace period.
	saveWithin  = 15 * time.Second
	savesAtOnce = 8
)

// Store keeps a Recorder's histories in ConfigMaps of Headroom's own namespace.
type Store struct {
	Recorder   *Recorder
	ConfigMaps coreclient.ConfigMapInterface
	// Exists reports whether a namespace does. The usage of one that has gone must not reach the next of its name.
	Exists func(namespace string) bool
	Logger *zap.SugaredLogger

	// mu is never held while the API server is asked.
	mu sync.Mutex
	// parts holds what is known of the ConfigMaps, by the namespace that they are for and their name.
	parts map[string]map[string]part
}

type part struct {
	version string
	// sum is of its content. One that this process wrote, or has taken in, is not taken in again.
	sum [32]byte
	// foreign is set on one that a later release wrote, which is left as it is.
	foreign bool
}

// Changed takes in a ConfigMap that another process may have written.
func (s *Store) Changed(c *corev1.ConfigMap) {
	namespace, packed := c.Labels[StoreLabel], c.BinaryData[storeKey]
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.parts[namespace][c.Name]
	if sum := sha256.Sum256(packed); sum != p.sum {
		stored, err := usage.DecodeArchive(packed)
		if p = (part{sum: sum, foreign: errors.Is(err, usage.ErrNewerArchive)}); err != nil {
			s.Logger.Warnw("Stored usage cannot be read", "configmap", c.Name, zap.Error(err))
		} else if s.Exists(namespace) {
			s.Recorder.adopt(namespace, stored)
		}
	}
	p.version = c.ResourceVersion
	s.note(namespace, c.Name, p)
}

// note needs s.mu.
func (s *Store) note(namespace, name string, p part) {
	if s.parts == nil {
		s.parts = map[string]map[string]part{}
	}
	if s.parts[namespace] == nil {
		s.parts[namespace] = map[string]part{}
	}
	s.parts[namespace][name] = p
}

// Deleted takes in that a ConfigMap has gone.
func (s *Store) Deleted(c *corev1.ConfigMap) { s.forget(c.Labels[StoreLabel], c.Name) }

func (s *Store) forget(namespace, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.parts[namespace], name); len(s.parts[namespace]) == 0 {
		delete(s.parts, namespace)
	}
}

// Run stores what is due until ctx ends, and then all that this process has counted as a leader.
func (s *Store) Run(ctx context.Context) {
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.mu.Lock()
			stored := slices.Collect(maps.Keys(s.parts))
			s.mu.Unlock()
			s.saveAll(ctx, s.Recorder.due(stored, s.Exists))
		case <-ctx.Done():
			s.saveAll(context.WithoutCancel(ctx), s.Recorder.owed())
			return
		}
	}
}

func (s *Store) saveAll(ctx context.Context, namespaces []string) {
	ctx, cancel := context.WithTimeout(ctx, saveWithin)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(savesAtOnce)
	for _, namespace := range namespaces {
		group.Go(func() error {
			return retry.OnError(retry.DefaultRetry, outdated, func() error { return s.save(ctx, namespace) })
		})
	}
	if err := group.Wait(); err != nil {
		s.Logger.Warnw("Usage could not be stored, and stays in memory", zap.Error(err))
	}
}

func outdated(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// save writes a namespace's parts, and deletes those that are left over.
func (s *Store) save(ctx context.Context, namespace string) error {
	s.mu.Lock()
	known := maps.Clone(s.parts[namespace])
	s.mu.Unlock()
	if slices.ContainsFunc(slices.Collect(maps.Values(known)), func(p part) bool { return p.foreign }) {
		return fmt.Errorf("that of %s: %w", namespace, usage.ErrNewerArchive)
	}
	parts, asOf, err := s.Recorder.pack(namespace)
	if err != nil {
		return err
	}
	for i, packed := range parts {
		name := fmt.Sprintf("usage-%s-%d", namespace, i)
		if err := s.write(ctx, namespace, name, known[name].version, packed); err != nil {
			return err
		}
		delete(known, name)
	}
	for name := range known {
		if err := s.ConfigMaps.Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		s.forget(namespace, name)
	}
	s.Recorder.stored(namespace, asOf)
	return nil
}

// write replaces a version of a ConfigMap. If another process was first, it takes in what that wrote, and fails.
func (s *Store) write(ctx context.Context, namespace, name, version string, packed []byte) (err error) {
	c := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, ResourceVersion: version, Labels: map[string]string{"app.kubernetes.io/name": "headroom", StoreLabel: namespace},
		},
		BinaryData: map[string][]byte{storeKey: packed},
	}
	s.mu.Lock()
	s.note(namespace, name, part{version: version, sum: sha256.Sum256(packed)}) // Its event may come before the answer.
	s.mu.Unlock()
	if version == "" {
		c, err = s.ConfigMaps.Create(ctx, c, metav1.CreateOptions{})
	} else {
		c, err = s.ConfigMaps.Update(ctx, c, metav1.UpdateOptions{})
	}
	switch {
	case err == nil:
		s.Changed(c)
	case apierrors.IsNotFound(err):
		s.forget(namespace, name)
	case outdated(err):
		if theirs, err := s.ConfigMaps.Get(ctx, name, metav1.GetOptions{}); err == nil {
			metav1.SetMetaDataLabel(&theirs.ObjectMeta, StoreLabel, namespace)
			s.Changed(theirs)
		}
	}
	return err
}
