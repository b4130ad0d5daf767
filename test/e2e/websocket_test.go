//go:build e2e

package e2e

import (
	"errors"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// outlastsWindow is long enough for load that has gone to be forgotten.
const outlastsWindow = 10 * time.Second

func echoAll(sockets []*rig.Socket) (err error) {
	for _, socket := range sockets {
		err = errors.Join(err, socket.Echo())
	}
	return err
}

func closeAll(sockets []*rig.Socket) {
	for _, socket := range sockets {
		socket.Close()
	}
}

func TestWebsocketsWakeAServiceFillItsPodsAndLetItSleep(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("chat").Concurrency(2).Set("target-utilization-percentage", "100", "initial-scale", "0", "max-scale", "3").Create()
	svc.Revision.WaitPods(0)

	// The first socket waits for the wake, and the third for a second pod.
	var sockets []*rig.Socket
	for range 3 {
		sockets = append(sockets, svc.Dial())
		r.Must(echoAll(sockets))
	}
	if sockets[0].Pod != sockets[1].Pod || sockets[2].Pod == sockets[0].Pod {
		t.Errorf("the sockets went to %s, %s and %s, want two to the first pod and one to another", sockets[0].Pod, sockets[1].Pod, sockets[2].Pod)
	}

	// A socket is load even while it is silent.
	svc.Revision.WaitPods(2)
	svc.Revision.StaysAt(2, outlastsWindow)
	r.Must(echoAll(sockets))

	closeAll(sockets)
	svc.Revision.WaitPods(0)
}

// Only the queue-proxy knows of these sockets.
func TestWebsocketsThatPassTheActivatorByAddPods(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("feed").Set("target", "2", "target-utilization-percentage", "100", "target-burst-capacity", "0", "min-scale", "1").Create()
	svc.Revision.WaitServe()

	sockets := []*rig.Socket{svc.Dial(), svc.Dial(), svc.Dial()}
	r.Eventually("a second pod", func() error {
		r.Must(echoAll(sockets))
		return rig.Equal(len(svc.Revision.PodNames()), 2)
	})
	svc.Revision.WaitPods(2)

	// The pod that goes is the one with no socket.
	closeAll(sockets[1:])
	svc.Revision.WaitPods(1)
	r.Must(rig.Equal(svc.Revision.PodNames()[0], sockets[0].Pod))
	r.Must(sockets[0].Echo())
}

// Two pods have room for the burst capacity, so short requests would go straight to them.
func TestWebsocketsKeepTheActivatorInThePath(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("sockets").Concurrency(200).Set("min-scale", "2").Create()
	svc.Revision.WaitServe()
	var sockets []*rig.Socket
	for range 5 {
		sockets = append(sockets, svc.Dial())
	}
	svc.Revision.WaitProxy()
	sockets = append(sockets, svc.Dial())
	svc.Revision.Annotate("target-burst-capacity", "211")
	svc.Revision.WaitServe()
	r.Must(echoAll(sockets))
}

// openLobby returns a Service for fillLobby. The kubelet calls its pods ready about ten seconds after they listen.
func openLobby(r *rig.Rig) *rig.Service {
	return r.Service("lobby").Concurrency(10).Set("window-", "", "min-scale", "1").Env("START_DELAY", "4s").Create()
}

// fillLobby checks that sockets which keep opening get a second pod before the first is full. It needs a quiet machine, to keep its pace.
func fillLobby(r *rig.Rig, svc *rig.Service) {
	r.T.Helper()
	pace := time.NewTicker(2 * time.Second)
	defer pace.Stop()
	var sockets []*rig.Socket
	for range 10 {
		sockets = append(sockets, svc.Dial())
		<-pace.C
	}
	if svc.Revision.Replicas() < 2 {
		r.T.Errorf("with its first pod full, it has asked for %s", svc.Revision.History())
	}
	closeAll(sockets)
}
