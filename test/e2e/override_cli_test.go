//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-autoscaler/headroom/test/internal/rig"
)

func TestOverrideCommand(t *testing.T) {
	r := rig.New(t)
	r.Service("shop").Set("initial-scale", "0", "max-scale", "1").Submit()
	applyOverride(r, "git", `target: {service: git}, minScale: 1, window: {cron: "@yearly", duration: 1s}`)
	r.Service("git").Set("initial-scale", "0").Submit()

	cli := filepath.Join(t.TempDir(), "kn-headroom")
	r.Run("go", "build", "-o", cli, "./cmd/kn-headroom")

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
		out, err := r.Command(r.Ctx, cli, append([]string{"override", "-n", r.Namespace}, strings.Fields(step.args)...)...).CombinedOutput()
		if r.Logf("override %s:\n%s", step.args, out); (err != nil) != step.fails || !strings.Contains(string(out), step.want) {
			t.Errorf("override %s: %v; want %q", step.args, err, step.want)
		}
	}
}
