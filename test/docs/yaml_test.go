package docs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// notManifest matches the comment that begins a chart's values or a kustomization.
var notManifest = regexp.MustCompile(`^# (values|kustomization)\.yaml\b`)

// checkYAML lints the YAML blocks, and the manifests and annotations in shell blocks.
func checkYAML(t *testing.T, p *page) (found faults) {
	for _, block := range p.blocks["yaml"] {
		found.add(block.line, lintExample(t, block.text))
	}
	calls, _ := p.calls() // checkCommands reports a block that does not parse.
	for _, c := range calls {
		if _, applied := c.after("kubectl"); c.heredoc != "" && (applied || strings.Contains(c.heredoc, "apiVersion:")) {
			found.add(c.line, lintExample(t, c.heredoc))
		}
		if annotations := annotationsSetBy(c); len(annotations) > 0 {
			found.add(c.line, lintAnnotations(t, annotations))
		}
	}
	return found
}

func lintExample(t *testing.T, example string) error {
	var first map[string]any
	decoder := yaml.NewDecoder(strings.NewReader(example))
	err := decoder.Decode(&first)
	for err == nil {
		err = decoder.Decode(new(any))
	}
	annotations, bare := first["annotations"].(map[string]any)
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case notManifest.MatchString(example):
		return nil
	case bare && len(first) == 1:
		return lintAnnotations(t, annotations)
	}
	_, err = runCLI(t, example, "lint", "--strict", "-")
	return err
}

// lintAnnotations puts them in a Service, which has the class and the concurrency limit that they take for granted.
func lintAnnotations(t *testing.T, annotations map[string]any) error {
	values, err := json.Marshal(annotations)
	if err != nil {
		return err
	}
	args, limit := []string{"lint", "--strict", "-"}, 0
	if annotations[annotation.Prefix+"headroom-shadow"] == nil {
		args = append(args, "--default-class", annotation.Class)
	}
	if annotations[annotation.Prefix+"target-wait"] != nil {
		limit = 1000
	}
	_, err = runCLI(t, fmt.Sprintf(`{"apiVersion": "serving.knative.dev/v1", "kind": "Service", "metadata": {"name": "example"}, "spec": {"template": {
		"metadata": {"annotations": %s}, "spec": {"containerConcurrency": %d, "containers": [{"image": "example.com/app",
		"resources": {"requests": {"cpu": "1", "memory": "1Gi"}}}]}}}}`, values, limit), args...)
	return err
}

// annotationsSetBy returns the autoscaling annotations that `kubectl annotate` or a flag --annotation sets.
func annotationsSetBy(c call) map[string]any {
	_, ours := c.headroomArgs()
	annotations := map[string]any{}
	for i, word := range c.words {
		setting, flagged := strings.CutPrefix(word, "--annotation=")
		flagged = flagged || i > 0 && c.words[i-1] == "--annotation"
		key, value, ok := strings.Cut(setting, "=")
		if ours && !strings.Contains(key, "/") {
			key = annotation.Prefix + key
		}
		if ok && (flagged || slices.Contains(c.words[:i], "annotate")) && annotation.IsAutoscalingKey(key) && !strings.Contains(value, unknown) {
			annotations[key] = value
		}
	}
	return annotations
}

func TestExampleFiles(t *testing.T) {
	for _, path := range filesUnder(t, "docs/examples") {
		if strings.HasSuffix(path, ".yaml") {
			if err := lintExample(t, string(read(t, path))); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
