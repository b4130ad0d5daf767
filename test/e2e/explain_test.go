//go:build e2e

package e2e

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func TestExplainTellsEachStep(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").Concurrency(1).Set("scale-buffer", "1", "scale-down-delay", "10m", "max-scale", "10").Create()
	applyOverride(r, "weekdays", "target: {service: shop}, minScale: 1")
	r.Grant("dev", "edit")
	r.SetQuota("pods", "2")
	waitPrinted := follow(r, "explain shop --watch")

	load := svc.Hold(2)
	waitSays(r, "explain shop --as dev",
		`^shop-00001 \(100% of traffic\): 3 pods, decided by scale-buffer$`,
		`^ +2  2 requests in flight: 2 pods needed, at 1 a pod$`,
		`^  > +3  \+1 spare from scale-buffer$`,
		`^ +3  at least 1, from override weekdays; at most 10, from max-scale$`,
		`Pods: +2 ready.*; exceeded quota: team`,
		`Data: +\ds old$`)
	waitSays(r, "list --as dev", `^shop-00001 +live +2 +2 +3 +3 +2 +1\.\.10 +Buffer +QuotaExceeded(,RevisionFailed)?$`)
	waitSays(r, "list -A", `^`+r.Namespace+` +shop-00001 +live +2 `)
	waitSays(r, "explain shop -o json", `"desired": 3,`, `"rule": "Buffer"`)
	waitPrinted(`3 pods, decided by scale-buffer`)

	load.Set(0)
	waitSays(r, "explain shop --since 1h --as dev",
		`^  > +3  held at 3 by scale-down-delay 10m until .*\d\d:\d\d:\d\d$`,
		`\d\d:\d\d:\d\d +\d -> 3 +by scale-buffer`)
	waitPrinted(`3 pods, decided by scale-down-delay`)

	waitDecidedBy(r, svc.Revision, "ScaleDownDelay") // kubectl alone shows the rule.
	svc.Revision.WaitEvent("Scaled")
}

func TestExplainKeepsToOneNamespace(t *testing.T) {
	r := rig.New(t)
	r.Service("idle").Set("initial-scale", "0").Submit()
	for user, role := range map[string]string{"dev": "edit", "viewer": "view", "on-call": "headroom-operator"} {
		r.Grant(user, role)
	}
	waitSays(r, "explain idle --as on-call", `0 requests in flight, so no pod is needed`)
	waitSays(r, "explain idle --as viewer", `^Warning: No live figures`, `^idle-00001: 0 pods, decided by demand$`)

	// Other tests' Revisions exist meanwhile.
	listed := waitSays(r, "list -o json --as dev", `"name": "idle-00001"`)
	if n := strings.Count(listed, `"namespace":`); n != 1 {
		t.Errorf("%d Revisions are listed, want 1", n)
	}
	for command, want := range map[string]string{
		"explain idle --as dev -n default": "forbidden",
		"list -A --as dev":                 "forbidden",
		"explain idle -n default":          "namespace default has no Service idle",
	} {
		if out, err := r.CLI(strings.Fields(command)...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v: %s; want an error with %q", command, err, out, want)
		}
	}
	left, err := r.Scaling.ScaleInquiries(r.Namespace).List(r.Ctx, metav1.ListOptions{})
	if r.Must(err); len(left.Items) > 0 {
		t.Errorf("%d inquiries were left behind", len(left.Items))
	}
}

func TestExplainInquiryIsAnsweredThenDeleted(t *testing.T) {
	r := rig.New(t)
	inquiries := r.Scaling.ScaleInquiries(r.Namespace)
	_, err := inquiries.Create(r.Ctx, &v1alpha1.ScaleInquiry{ObjectMeta: metav1.ObjectMeta{Name: "abandoned"}}, metav1.CreateOptions{})
	r.Must(err)
	phases := func(want string) func() error {
		return func() error {
			list, err := inquiries.List(r.Ctx, metav1.ListOptions{})
			if err != nil {
				return err
			}
			got := ""
			for _, q := range list.Items {
				got += q.Status.Phase + ";"
			}
			return rig.Equal(got, want)
		}
	}
	r.Eventually("it is answered", phases("Answered;"))
	r.Eventually("it is deleted", phases(""))
}
