package reports

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/source"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// askEvery is how often an unheard activator is asked for its health, and how long it has to answer.
const askEvery = 1500 * time.Millisecond

// answers is what each activator that was asked showed of its health, by its name.
type answers map[string]source.ActivatorHealth

func askActivator(ctx context.Context, pod *corev1.Pod) source.ActivatorHealth {
	return source.AskActivator(ctx, wiring.ActivatorAddress(pod))
}

// askAll returns at once, and gives the answers after askEvery.
func (s *Stream) askAll(ctx context.Context, pods []*corev1.Pod) <-chan answers {
	done := make(chan answers, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, askEvery)
		defer cancel()
		var (
			mu     sync.Mutex
			asking sync.WaitGroup
		)
		all := answers{}
		for _, pod := range pods {
			asking.Go(func() {
				health := s.ask(ctx, pod)
				mu.Lock()
				defer mu.Unlock()
				all[pod.Name] = health
			})
		}
		asking.Wait()
		<-ctx.Done()
		done <- all
	}()
	return done
}

// unwell counts the pods that could pass on no request. One that hangs stays ready
// for up to 30 s, so readiness decides only for one that cannot be asked.
func (a answers) unwell(pods []*corev1.Pod) (n int) {
	for _, pod := range pods {
		if health := a[pod.Name]; health == source.NotServing || health == source.HealthUnknown && !podstate.Ready(pod) {
			n++
		}
	}
	return n
}
