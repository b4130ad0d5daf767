// Package rig drives real Knative Services from end-to-end tests.
//
// A test asks for a Rig, which has a namespace of its own, and builds Services in it:
//
//	svc := rig.New(t).Service("shop").Concurrency(1).Set("scale-buffer", "2").Create()
//	load := svc.Hold(4)
//	svc.Revision.WaitPods(6)
//	load.Set(0)
//	svc.Revision.WaitPods(2)
//
// Methods fail the test themselves, so call them on the test's goroutine. A failed test prints the
// state of its namespace.
package rig

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Where the parts under test run.
const (
	SystemNamespace  = "headroom-system"
	ServingNamespace = "knative-serving"
)

// Rig is one test's share of the cluster.
type Rig struct {
	*Cluster
	T         *testing.T
	Namespace string
	// Ctx, unlike T.Context, lasts through the test's cleanups.
	Ctx context.Context
	// Timeout limits each wait. It is long because only a failing test spends it.
	Timeout time.Duration

	began    time.Time
	replicas *recorder
}

// New makes the test parallel and gives it a namespace, which is deleted afterwards.
func New(t *testing.T) *Rig {
	t.Helper()
	t.Parallel()
	r := NewSerial(t)
	r.Timeout *= 2 // One wait may span several pod starts, which the other tests slow down.
	return r
}

// NewSerial is New for a test that disturbs the whole cluster. Go runs such tests one at a time, before
// the parallel ones, so each must leave the cluster as it found it.
func NewSerial(t *testing.T) *Rig {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	r := &Rig{Cluster: shared, T: t, Ctx: ctx, Timeout: 2 * time.Minute, began: time.Now()}
	namespace, err := r.Kube.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: namespacePrefix(t.Name()),
		Labels:       map[string]string{"scaling.headroom.dev/e2e": "true"},
	}}, metav1.CreateOptions{})
	r.Must(err)
	r.Namespace = namespace.Name
	t.Cleanup(r.tearDown)
	r.replicas = r.recordReplicas()
	return r
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func namespacePrefix(test string) string {
	name := notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(test, "Test")), "-")
	return "e2e-" + name[:min(len(name), 30)] + "-"
}

// tearDown does not wait for the namespace to go, but frees its pods at once: left alone, each would drain for 30 s.
func (r *Rig) tearDown() {
	if r.T.Failed() {
		r.dump()
	}
	r.Must(r.Kube.CoreV1().Namespaces().Delete(r.Ctx, r.Namespace, metav1.DeleteOptions{}))
	soon := metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](1)}
	r.Must(r.Kube.CoreV1().Pods(r.Namespace).DeleteCollection(r.Ctx, soon, metav1.ListOptions{}))
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// Logf logs with the time since the test began.
func (r *Rig) Logf(format string, args ...any) {
	r.T.Helper()
	r.T.Logf("%5.1fs "+format, append([]any{time.Since(r.began).Seconds()}, args...)...)
}

// Run runs a program such as kubectl or ko against the cluster, and returns its standard output.
func (r *Rig) Run(program string, args ...string) string {
	r.T.Helper()
	output, err := r.run(r.Ctx, program, args...)
	r.Must(err)
	return output
}

// Apply runs kubectl apply on a manifest in the test's namespace. The output includes warnings and refusals.
func (r *Rig) Apply(manifest string) (string, error) {
	cmd := r.Command(r.Ctx, "kubectl", "--namespace", r.Namespace, "apply", "-f", "-")
	cmd.Stdin = strings.NewReader(manifest)
	output, err := cmd.CombinedOutput()
	return string(output), err
}
