//go:build e2e

// Package llama scales llama.cpp's server on its own gauges. `make llama` builds the image and runs it.
package llama

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const (
	queued = "llamacpp:requests_deferred"
	// The gauge of busy slots never asks for more pods than there are. It keeps those that have emptied the queue.
	measures = queued + "=2, llamacpp:requests_processing=2"
	tokens   = 200
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func TestTheServersOwnQueueScalesIt(t *testing.T) {
	r := rig.New(t)
	// With no concurrency limit and the default target, the requests alone never need a second pod.
	svc := r.Service("model").CPU("200m", "200m").Set("extra-metrics", measures, "max-scale", "3", "initial-scale", "0").
		With(func(s *servingv1.Service) {
			server := s.Spec.Template.Spec.GetContainer()
			server.Args = strings.Fields("--model /model.gguf --host 0.0.0.0 --port 8080 --metrics -np 2 --threads 1 --threads-http 16 --ctx-size 1024")
			server.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/health"}}}
		}).Create()
	svc.Revision.WaitPods(0)
	model := client{r, svc.Host()}
	r.Must(model.complete())
	r.Logf("a request woke it")

	// One caller leaves a slot free.
	model.keepBusy(1, func(answers *atomic.Int64) {
		svc.Revision.StaysAt(1, 10*time.Second)
		r.Logf("%d answers to one caller", answers.Load())
	})

	// Of eight, six queue on one pod.
	model.keepBusy(8, func(answers *atomic.Int64) {
		r.Eventually("the queue deciding", func() error {
			said, err := r.CLI("explain", "--namespace", r.Namespace, svc.Name).CombinedOutput()
			if err != nil || !strings.Contains(string(said), "3 pods, decided by "+queued) {
				return fmt.Errorf("explain says %s (%w)", said, err)
			}
			r.Logf("%s", said)
			return nil
		})
		svc.Revision.WaitPods(3)
		for _, pod := range svc.Revision.PodNames() {
			r.Eventually("tokens from "+pod, func() error { return predicted(r, pod) })
		}
		svc.Revision.WaitCondition("LoadKnown", corev1.ConditionTrue)
		svc.Revision.StaysAt(3, 15*time.Second)
		r.Logf("%d answers to eight callers", answers.Load())
	})

	svc.Revision.WaitPods(0)
	r.Logf("it asked for %s", svc.Revision.History())
}

var somePredicted = regexp.MustCompile(`(?m)^llamacpp:tokens_predicted_total [1-9]`)

// predicted returns an error unless a pod has finished an answer.
func predicted(r *rig.Rig, pod string) error {
	metrics, err := r.Kube.CoreV1().Pods(r.Namespace).ProxyGet("http", pod, "8080", "/metrics", nil).DoRaw(r.Ctx)
	if err == nil && !somePredicted.Match(metrics) {
		err = fmt.Errorf("its metrics are:\n%s", metrics)
	}
	return err
}

type client struct {
	*rig.Rig
	host string
}

// keepBusy has callers ask for one completion after another while a function runs. One that fails, fails the test.
func (c client) keepBusy(callers int, during func(answers *atomic.Int64)) {
	var (
		running sync.WaitGroup
		answers atomic.Int64
		done    atomic.Bool
	)
	defer running.Wait()
	defer done.Store(true)
	for range callers {
		running.Go(func() {
			for ; !done.Load(); answers.Add(1) {
				if err := c.complete(); err != nil {
					c.T.Error(err)
					return
				}
			}
		})
	}
	during(&answers)
}

// Random weights give random bytes, so a grammar keeps the output to text. Each token is one letter.
var (
	question = fmt.Sprintf(`{"prompt": "Hello", "n_predict": %d, "ignore_eos": true, "grammar": "root ::= [a-z]+"}`, tokens)
	text     = regexp.MustCompile(fmt.Sprintf(`^[a-z]{%d}$`, tokens))
)

func (c client) complete() error {
	ctx, cancel := context.WithTimeout(c.Ctx, c.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+c.Ingress+"/completion", strings.NewReader(question))
	if err != nil {
		return err
	}
	request.Host = c.host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	var answer struct{ Content string }
	if json.Unmarshal(body, &answer) != nil || !text.MatchString(answer.Content) {
		return fmt.Errorf("got %s, want %d letters: %.300s", response.Status, tokens, body)
	}
	return nil
}
