//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// mirrorOverlay is the one in docs/operations/platforms.md.
const mirrorOverlay = `
resources: [headroom.yaml]
images:
  - {name: registry.example.com/headroom/controller, newName: mirror.example.com/controller}
  - {name: registry.example.com/headroom/webhook, newName: mirror.example.com/webhook}
  - {name: registry.example.com/headroom/relay, newName: mirror.example.com/relay}
patches:
  - target: {kind: PodTemplate, name: headroom-relay}
    patch: |
      - {op: add, path: /template/spec/imagePullSecrets, value: [{name: mirror}]}
      - {op: add, path: /template/spec/nodeSelector, value: {pool: system}}
`

func TestKustomizeRewritesAndPlacesTheRelay(t *testing.T) {
	r := rig.New(t)
	const digest = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	files, err := filepath.Glob("../../config/*.yaml")
	r.Must(err)
	var release strings.Builder
	for _, file := range files {
		content, err := os.ReadFile(file)
		r.Must(err)
		fmt.Fprintf(&release, "---\n%s", regexp.MustCompile(`ko://\S+/(\w+)`).ReplaceAll(content, []byte("registry.example.com/headroom/${1}"+digest)))
	}
	dir := t.TempDir()
	r.Must(os.WriteFile(filepath.Join(dir, "headroom.yaml"), []byte(release.String()), 0o600))
	r.Must(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(mirrorOverlay), 0o600))

	built := r.Run("kubectl", "kustomize", dir)
	if strings.Contains(built, "registry.example.com") {
		t.Error("an image was not rewritten")
	}
	var relay corev1.PodTemplate
	for document := range strings.SplitSeq(built, "\n---\n") {
		if strings.Contains(document, "\nkind: PodTemplate\n") {
			r.Must(yaml.Unmarshal([]byte(document), &relay))
		}
	}
	got := relay.Template.Spec
	for i := range got.Containers {
		got.Containers[i].SecurityContext = nil
	}
	want := corev1.PodSpec{
		Containers:       []corev1.Container{{Name: "relay", Image: "mirror.example.com/relay" + digest}},
		ImagePullSecrets: []corev1.LocalObjectReference{{Name: "mirror"}},
		NodeSelector:     map[string]string{"pool": "system"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the relay's template (-want +got):\n%s", diff)
	}
}

// Istio uses mutual TLS to a pod's address only for a port of a headless Service.
func TestFeedIsAPortOfAHeadlessService(t *testing.T) {
	r := rig.New(t)
	get := func(path string, objects ...string) string {
		return r.Run("kubectl", append([]string{"--namespace", rig.ServingNamespace, "get", "--output=jsonpath=" + path}, objects...)...)
	}
	r.Must(rig.Equal(strings.TrimSpace(get("{.spec.clusterIP} {.spec.ports[0].name}", "service/headroom-relay-feed")), "None tcp-feed"))
	r.Eventually("both relays to be its endpoints", func() error {
		found := get("{.items[*].ports[*].port} {.items[*].endpoints[*].targetRef.kind}", "endpointslices", "--selector=kubernetes.io/service-name=headroom-relay-feed")
		return rig.Equal(strings.TrimSpace(found), "8081 Pod Pod")
	})
}
