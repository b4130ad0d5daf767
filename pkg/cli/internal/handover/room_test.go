package handover

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"knative.dev/serving/pkg/apis/autoscaling"
)

// Three pods serve. Each requests one core, and has a limit of two.
func TestAShortageOfRoomIsNoted(t *testing.T) {
	node := func(cpu int) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: node}, status: {allocatable: {cpu: "%d", pods: "110"}}}`, cpu)
	}
	quota := func(spec, hard, used string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {namespace: store, name: team}, spec: {%s}, status: {hard: {%s}, used: {%s}}}`, spec, hard, used)
	}
	for name, c := range map[string]struct{ object, unreadable, want string }{
		"enough":                 {object: node(6)},
		"a small node":           {object: node(5), want: "It has 3 pods, and there is room for only 2 more. The new Revision will take all the traffic"},
		"a full node":            {object: node(3), want: "only 0 more. The new Revision cannot start"},
		"a node with no CPU":     {object: `{apiVersion: v1, kind: Node, metadata: {name: node}, status: {allocatable: {pods: "110"}}}`, want: "only 0 more"},
		"nodes it may not read":  {object: node(3), unreadable: "nodes"},
		"a quota of pods":        {object: quota("", `pods: "4"`, `pods: "3"`), want: "only 1 more"},
		"a quota of objects":     {object: quota("", `count/pods: "4"`, `count/pods: "3"`), want: "only 1 more"},
		"a quota of requests":    {object: quota("", `requests.cpu: "5"`, `requests.cpu: "3"`), want: "only 2 more"},
		"a quota of limits":      {object: quota("", `limits.cpu: "9"`, `limits.cpu: "6"`), want: "only 1 more"},
		"a quota of another":     {object: quota("", `requests.memory: "0"`, "")},
		"a quota with a scope":   {object: quota("scopes: [BestEffort]", `pods: "0"`, "")},
		"quotas it may not read": {object: quota("", `pods: "0"`, ""), unreadable: "resourcequotas"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.deploy("class=headroom", 3)
				w.with(func() {
					w.put("%s", c.object)
					w.faults["GET "+c.unreadable] = refusal{http.StatusForbidden, "not yours"}
					for i, state := range []string{`}, status: {phase: Failed}`, `, deletionTimestamp: "2000-01-01T00:00:00Z"}`} {
						w.put(`{apiVersion: v1, kind: Pod, spec: {nodeName: node, containers: [{resources: {requests: {cpu: "1"}}}]},
							metadata: {namespace: store, name: spent%d, labels: {serving.knative.dev/configuration: shop}%s}`, i, state)
					}
				})
				p := w.plan(Options{To: autoscaling.KPA})
				w.NoteShortages(w.t.Context(), p)
				if got := strings.Join(p.Notes, "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
					w.t.Errorf("the notes are %q, want %q", got, c.want)
				}
			})
		})
	}
}
