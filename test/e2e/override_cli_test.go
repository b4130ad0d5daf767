//go:build e2e

package e2e

import (
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func TestOverrideCommand(t *testing.T) {
	r := rig.New(t)
	r.Service("shop").Set("initial-scale", "0", "max-scale", "1").Submit()
	applyOverride(r, "git", `target: {service: git}, minScale: 1, window: {cron: "@yearly", duration: 1s}`)
	r.Service("git").Set("initial-scale", "0").Submit()

	for _, step := range []struct {
		args, want string
		fails      bool
	}{
		{args: "set shop --max 5 --for 1h --reason failover", want: "Override shop sets max 5 on service/shop."},
		{args: "set shop --freeze", want: "It replaces one that set max 5."},
		{args: "set shpo --max 5", want: "has no service/shpo", fails: true},
		{args: "set git --max 5 --for 1h", want: "override git exists", fails: true},
		{args: "list", want: "Freeze"},
		{args: "list git", want: "-01-01 00:00:00 UTC"},
		{args: "delete shop", want: "Override shop deleted."},
		{args: "list shop", want: `there is no override "shop"`, fails: true},
	} {
		out, err := r.CLI(append([]string{"override", "-n", r.Namespace}, strings.Fields(step.args)...)...).CombinedOutput()
		if r.Logf("override %s:\n%s", step.args, out); (err != nil) != step.fails || !strings.Contains(string(out), step.want) {
			t.Errorf("override %s: %v; want %q", step.args, err, step.want)
		}
	}
}

func TestOverrideCeilingShowsAlikeEverywhere(t *testing.T) {
	r := rig.New(t)
	r.RequireLocal() // Elsewhere a NetworkPolicy may guard the metrics.
	r.Service("shop").Set("min-scale", "1", "max-scale", "5").Submit()
	applyOverride(r, "room", "target: {service: shop}, maxScale: 100")

	r.Eventually("the status says 100", func() error {
		revisions := waitOverride(r, "room", "Active").Revisions
		return rig.Equal(len(revisions) == 1 && ptr.Deref(revisions[0].MaxScale, 0) == 100, true)
	})
	waitSays(r, "explain shop", `\b100\b.*override room|override room.*\b100\b`)
	r.Eventually("the metrics say 100", func() error {
		pods := r.Kube.CoreV1().Pods(rig.SystemNamespace)
		list, err := pods.List(r.Ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var all []byte
		for _, pod := range list.Items {
			if strings.HasPrefix(pod.Name, rig.Controller) {
				page, _ := pods.ProxyGet("http", pod.Name, "9090", "/metrics", nil).DoRaw(r.Ctx) // Only the leader need answer.
				all = append(all, page...)
			}
		}
		return rig.Equal(regexp.MustCompile(`(?m)^headroom_\w*ceiling\{.*"`+r.Namespace+`".*\} 100$`).Match(all), true)
	})
}
