package docs

import (
	"strings"
	"testing"
)

func block(language, code string) string { return "```" + language + "\n" + code + "\n```" }

func TestTheChecksFindPlantedFaults(t *testing.T) {
	const (
		budget   = "apiVersion: scaling.headroom.dev/v1alpha1\nkind: ScaleBudget\nmetadata: {name: a}\nspec: {limits: {pods: 8}}"
		simulate = "kn-headroom simulate -f docs/examples/gpu-model.yaml --load 0s=1 --for 1m"
	)
	// Each page is sound until right is replaced by wrong.
	for _, c := range []struct{ check, page, right, wrong string }{
		{"links", "[a](reference/cli.md)", "cli", "clue"},
		{"links", "| a |\n|---|\n| [a](reference/cli.md#override-set) |", "-set", "-get"},
		{"links", "# A `pod`'s life\n# A `pod`'s life\n[a](#a-pods-life-1)", "-1", "-2"},
		{"links", "![a](simulate-report.png)", "png", "gif"},
		{"links", "[a](../docs)", "../docs", "../.."},
		{"yaml", block("yaml", "# values.yaml\nmode: [full]"), "]", ""},
		{"yaml", block("yaml", "annotations:\n  autoscaling.knative.dev/scale-range: 30-75"), "30-75", "75-30"},
		{"yaml", block("yaml", "annotations:\n  autoscaling.knative.dev/scale-buffer: '2'"), "'2'", "2"},
		{"yaml", block("yaml", "annotations:\n  autoscaling.knative.dev/target-wait: p95=1s"), "annotations", "spec"},
		{"yaml", block("yaml", budget), "}}", "}, limit: 1}"},
		{"yaml", block("sh", "kubectl apply -f - <<EOF\n"+budget+"\nEOF"), "8", "many"},
		{"yaml", block("sh", "kn service update a --annotation autoscaling.knative.dev/prewarm=true"), "prewarm", "prewam"},
		{"yaml", block("sh", "kn-headroom migrate a --to headroom --annotation=prewarm=true"), "true", "often"},
		{"yaml", block("sh", "kubectl annotate namespace a autoscaling.knative.dev/scale-buffer=1"), "=1", "=-1"},
		{"commands", block("sh", "echo 'a'"), "a'", "a"},
		{"commands", block("sh", simulate+" --report out.html"), "gpu-model", "none"},
		{"commands", block("sh", "go run ./cmd/"+simulate+" | head"), " --for 1m", ""},
		{"commands", block("sh", "cat >a.yaml <<EOF\n"+budget+"\nEOF\nkn-headroom lint a.yaml"), "lint a", "lint b"},
		{"commands", block("sh", "kubectl get ksvc >a.yaml\nkn-headroom lint a.yaml --strict"), "strict", "stern"},
		{"commands", block("sh", "kn headroom explain a -n $NAMESPACE"), "explain", "expound"},
		{"commands", block("sh", "kn-headroom override list"), "list", "show"},
		{"commands", block("sh", "kn-headroom override set a --min 1 --max 5"), "--min 1", "--min 9"},
		{"commands", block("sh", "kn-headroom tune a --prometheus http://localhost:9090 --since 1h"), "1h", "noon"},
		{"make", block("sh", "make e2e RUN=Wake"), "e2e", "e3e"},
		{"make", "Run `make test lint`.", "lint", "lent"},
	} {
		t.Run(c.check+"/"+c.wrong, func(t *testing.T) {
			for source, want := range map[string]int{c.page: 0, strings.Replace(c.page, c.right, c.wrong, 1): 1} {
				if found := checks[c.check](t, parsePage("docs/planted.md", []byte(source))); len(found) != want {
					t.Errorf("found %d faults, want %d, in\n%s\n%v", len(found), want, source, found)
				}
			}
		})
	}
}

func TestAPlantedPathIsFound(t *testing.T) {
	found := checkNamedPaths(t, []byte("// See docs/reference/cli.md.\n// https://knative.dev/docs/serving\nopen(\"../../docs/gone.md\")"))
	if len(found) != 1 || found[0].line != 3 {
		t.Errorf("found %v, want one fault, on line 3", found)
	}
}
