package metering

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
	"github.com/headroom-autoscaler/headroom/test/helpers/memapi"
)

// api is an API server that the processes of a test share.
type api struct {
	*memapi.Server
	down, namespaceGone atomic.Bool
	writes              atomic.Int32
	configMaps          coreclient.ConfigMapInterface
}

func newAPI() *api {
	a := &api{Server: memapi.New()}
	config := &rest.Config{Host: "api.invalid", Transport: a, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON}}
	a.configMaps = kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("headroom-system")
	return a
}

func (a *api) RoundTrip(req *http.Request) (*http.Response, error) {
	call, err := memapi.Parse(req)
	switch {
	case err != nil:
		return nil, err
	case call.Writes() && a.down.Load():
		return memapi.Refusal(http.StatusServiceUnavailable, "it is down"), nil
	case call.Writes() && len(call.Payload) > 4<<20/3: // The payload is in base 64.
		return memapi.Refusal(http.StatusUnprocessableEntity, "a ConfigMap holds at most 1 MiB"), nil
	case call.Writes():
		a.writes.Add(1)
	}
	return a.Serve(call), nil
}

func (a *api) list(t *testing.T) []corev1.ConfigMap {
	list, err := a.configMaps.List(t.Context(), metav1.ListOptions{LabelSelector: StoreLabel})
	if err != nil {
		t.Fatal(err)
	}
	return list.Items
}

// process is a controller. It reads what is stored when it starts, and when it is told to.
type process struct {
	*world
	store *Store
	api   *api
	end   context.CancelFunc
}

func (a *api) start(t *testing.T) *process {
	ctx, end := context.WithCancel(t.Context())
	p := &process{world: newWorld(ctx, t), api: a, end: end}
	p.store = &Store{Recorder: p.Recorder, ConfigMaps: a.configMaps, Exists: func(string) bool { return !a.namespaceGone.Load() }, Logger: zap.NewNop().Sugar()}
	p.read()
	go p.store.Run(ctx)
	return p
}

func (p *process) read() {
	for _, c := range p.api.list(p.t) {
		p.store.Changed(&c)
	}
}

func (p *process) stop() {
	p.end()
	time.Sleep(time.Second) // A write that was second is tried again.
	synctest.Wait()
}

func (p *process) crash() {
	p.api.down.Store(true)
	p.stop()
	p.api.down.Store(false)
}

func (p *process) run(annotations string) *process {
	p.revision("shop-1", annotations)
	p.setPods("shop-1", ready)
	return p
}

func (p *process) wantMinutes(least, most float64) {
	p.t.Helper()
	var minutes float64
	for _, row := range p.Report("team", Window{Since: usage.Retention}, everyService).Rows {
		if !row.Modelled {
			minutes += math.Round(row.PodHours.Total * 60)
		}
	}
	if minutes < least || minutes > most {
		p.t.Errorf("it has %v minutes of pod time, want %v to %v", minutes, least, most)
	}
}

func TestUsageOutlastsAnUpgradeWhole(t *testing.T) {
	for _, annotations := range []string{live, shadowed} {
		synctest.Test(t, func(t *testing.T) {
			a, began := newAPI(), time.Now()
			old := a.start(t).run(annotations)
			old.pass(25 * time.Minute)
			// The new standby reads what is some minutes old, and hears nothing more before it writes.
			next := a.start(t)
			next.standby.Store(true)
			next.run(annotations).pass(3 * time.Minute)
			old.stop()
			next.standby.Store(false)
			next.pass(2 * time.Minute)
			next.stop()

			last := a.start(t)
			last.wantMinutes(30, 30)
			if from := last.Report("team", Window{Since: usage.Retention}, everyService).From; !from.Equal(began) {
				t.Errorf("the data is from %v, want %v", from, began)
			}
		})
	}
}

func TestACrashLosesTenMinutesAtMost(t *testing.T) {
	for _, after := range []int32{9, 19, 31, 125} {
		synctest.Test(t, func(t *testing.T) {
			a := newAPI()
			p := a.start(t).run(live)
			p.pass(time.Duration(after) * time.Minute)
			p.crash()
			a.start(t).wantMinutes(float64(after-10), float64(after))
			if writes := a.writes.Load(); writes > after/9 {
				t.Errorf("%d writes in %d minutes", writes, after)
			}
		})
	}
}

func TestOnlyALeaderStoresAndItTriesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := newAPI()
		standby := a.start(t)
		standby.standby.Store(true)
		standby.run(live).pass(time.Hour)
		if standby.stop(); a.writes.Load() > 0 {
			t.Fatal("a standby wrote")
		}

		a.down.Store(true)
		p := a.start(t).run(live)
		p.pass(time.Hour)
		a.down.Store(false)
		p.setPods("shop-1")
		p.pass(2 * time.Minute)
		a.start(t).wantMinutes(60, 60)

		// What has not changed is not written, and what has aged or lost its namespace is deleted.
		writes := a.writes.Load()
		if p.pass(24 * time.Hour); a.writes.Load() != writes {
			t.Error("it wrote while everything slept")
		}
		if p.pass(usage.Retention); len(a.list(t)) > 0 {
			t.Error("usage is stored after a week's sleep")
		}
		p.setPods("shop-1", ready)
		p.pass(time.Hour)
		p.setPods("shop-1")
		a.namespaceGone.Store(true)
		if p.pass(2 * time.Minute); len(a.list(t)) > 0 {
			t.Error("usage outlasts its namespace")
		}
		p.wantMinutes(0, 0)
	})
}

func TestGarbageIsReplacedAndALaterFormatIsNot(t *testing.T) {
	var later bytes.Buffer
	w := gzip.NewWriter(&later)
	_, _ = io.WriteString(w, `{"version": 99}`)
	w.Close()
	for _, c := range []struct {
		stored  []byte
		minutes float64
	}{{[]byte("garbage"), 5}, {later.Bytes(), 0}} {
		synctest.Test(t, func(t *testing.T) {
			a := newAPI()
			if _, err := a.configMaps.Create(t.Context(), &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Name: "usage-team-0", Labels: map[string]string{StoreLabel: "team"}}, BinaryData: map[string][]byte{storeKey: c.stored},
			}, metav1.CreateOptions{}); err != nil {
				t.Fatal(err)
			}
			p := a.start(t).run(live)
			p.pass(5 * time.Minute)
			p.stop()
			a.start(t).wantMinutes(c.minutes, c.minutes)
		})
	}
}

func TestALargeNamespaceIsStoredInParts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const services = 60
		a, random := newAPI(), rand.New(rand.NewPCG(1, 1))
		p := a.start(t)
		p.mu.Lock()
		for at := p.now() - usage.Retention; at < p.now(); at += min(max((p.now()-at)/40, time.Minute), time.Hour) {
			for i := range services {
				used := usage.Of(usage.Pods{Ready: 3, Starting: 1, Terminating: 1}, 1, usage.Load{InFlight: random.Float64(), Slots: 1}, 60*random.Float64())
				for range 30 {
					used.Waits.Add(random.Float64(), math.Exp(10*random.Float64()-3))
				}
				p.services.add("team", usage.Account{Service: fmt.Sprint("shop-", i)}, entry{from: at, to: at + time.Second, rule: "Demand", leads: true}, &used)
			}
		}
		p.services.trim(p.now())
		p.mu.Unlock()
		p.stop()

		var size int
		parts := a.list(t)
		for _, c := range parts {
			size += len(c.BinaryData[storeKey])
		}
		t.Logf("a week of a busy Service takes %d bytes", size/services)
		next := a.start(t)
		if len(parts) < 2 || len(next.services.ledgers["team"].Histories) != services {
			t.Errorf("%d parts give %d Services", len(parts), len(next.services.ledgers["team"].Histories))
		}
	})
}

func TestAComparisonIsOfTheLatestTimeUnderEachAutoscaler(t *testing.T) {
	inWorld(t, func(w *world) {
		// It is watched for half of each time before it has a pod.
		under := func(annotations string, d time.Duration, pods ...string) {
			w.setPods("shop-1")
			w.revision("shop-1", annotations)
			w.pass(d / 2)
			w.set("shop-1", func(s *engine.Sample) { s.Followed, s.Replicas = d/2, 1 })
			w.setPods("shop-1", pods...)
			w.pass(d / 2)
		}
		want := func(class, want string) {
			t.Helper()
			var got string
			before, after := w.Compare("team", Subject{Service: "shop", Class: class}, Window{Since: usage.Retention})
			for _, r := range []*usage.Row{before, after} {
				if r != nil {
					got += fmt.Sprintf("[%s %v %.0f]", r.Class, r.To.Sub(r.From).Round(time.Minute), r.PodHours.Total*60)
				}
			}
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		under(live, 2*time.Minute, ready)
		want("headroom", "[headroom 2m0s 1]")
		under(shadowed, 4*time.Minute, ready, ready, ready)
		want("kpa", "[kpa 4m0s 6][headroom 4m0s 3]")
		under(live, 8*time.Minute, ready, ready)
		want("headroom", "[kpa 4m0s 6][headroom 8m0s 8]")
	})
}
