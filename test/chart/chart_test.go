//go:build e2e

// Package chart checks what the Helm chart renders. It needs helm on PATH, and no cluster: run it with make chart.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// objects are by kind, namespace and name.
type objects map[string]*unstructured.Unstructured

func parse(t *testing.T, text []byte) objects {
	t.Helper()
	all := objects{}
	for decoder := kubeyaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
		o := &unstructured.Unstructured{}
		if err := decoder.Decode(&o.Object); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		if len(o.Object) == 0 {
			continue
		}
		all[o.GetKind()+" "+strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/")] = o
		// A field that is indented wrongly is one that its type does not have.
		if typed, err := scheme.Scheme.New(o.GroupVersionKind()); err == nil {
			if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(o.Object, typed, true); err != nil {
				t.Errorf("%s %s: %v", o.GetKind(), o.GetName(), err)
			}
		}
	}
}

func template(values string, flags ...string) ([]byte, error) {
	cmd := exec.Command("helm", append([]string{"template", "headroom", "../../charts/headroom", "--values=-"}, flags...)...)
	cmd.Stdin = strings.NewReader(strings.ReplaceAll(values, "\t", " "))
	return cmd.CombinedOutput()
}

const modeLabel = "scaling.headroom.dev/mode"

var usual = []string{"--namespace=headroom-system", "--set=images.controller=controller,images.webhook=webhook,images.relay=relay,images.cli=cli"}

func render(t *testing.T, values string) objects {
	t.Helper()
	text, err := template(values, usual...)
	if err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return parse(t, text)
}

func TestModeFullIsTheInstallInConfig(t *testing.T) {
	files, _ := filepath.Glob("../../config/*.yaml")
	var text []byte
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text = fmt.Appendf(text, "---\n%s", regexp.MustCompile(`ko://\S+/`).ReplaceAll(content, nil))
	}
	want, got := parse(t, text), render(t, "{mode: full, detach: {enabled: false}}")
	delete(want, "Namespace headroom-system")
	for _, o := range got {
		unstructured.RemoveNestedField(o.Object, "metadata", "labels", modeLabel)
	}
	for _, o := range want {
		if o.GetKind() == "CustomResourceDefinition" {
			_ = unstructured.SetNestedField(o.Object, "keep", "metadata", "annotations", "helm.sh/resource-policy")
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-config +chart):\n%s", diff)
	}
}

func TestTheDefaultModeMayWriteOnlyItsOwnObjects(t *testing.T) {
	for name, o := range render(t, "{}") {
		if strings.Contains(name, "Webhook") || strings.Contains(name, "webhook") || strings.Contains(name, "relay") {
			t.Errorf("it has %s", name)
		}
		if !strings.HasSuffix(o.GetKind(), "Role") || o.GetNamespace() == "headroom-system" {
			continue
		}
		var role rbacv1.ClusterRole
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &role); err != nil {
			t.Fatal(err)
		}
		for _, rule := range role.Rules {
			writes := slices.ContainsFunc(rule.Verbs, func(verb string) bool { return verb != "get" && verb != "list" && verb != "watch" })
			if writes && !slices.Equal(rule.APIGroups, []string{"scaling.headroom.dev"}) || slices.Contains(rule.Resources, "secrets") {
				t.Errorf("%s allows %v on %v", name, rule.Verbs, rule.Resources)
			}
		}
	}
}

func TestDetachMayDeleteWhatOnlyModeFullHas(t *testing.T) {
	full, observe := render(t, "{mode: full}"), render(t, "{}")
	rights, _ := yaml.Marshal([]*unstructured.Unstructured{full["ClusterRole headroom-detach"], full["Role knative-serving/headroom-detach"]})
	for name, o := range full {
		_, shared := observe[name]
		if o.GetNamespace() == "headroom-system" {
			continue
		}
		if _, labelled := o.GetLabels()[modeLabel]; labelled == shared || !shared && !bytes.Contains(rights, []byte("- "+o.GetName()+"\n")) {
			t.Errorf("%s: in both modes %v, labelled %v, or not among the names that detach may delete", name, shared, labelled)
		}
	}
}

const placement = `nodeSelector: {pool: system}, tolerations: [{key: reserved}], priorityClassName: high, podLabels: {team: platform}, podAnnotations: {cost: shared},
	affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 7}]}}, topologySpreadConstraints: [{topologyKey: zone}]`

func TestEveryValueArrives(t *testing.T) {
	all := render(t, strings.ReplaceAll(`{mode: full, servingNamespace: serving, imagePullSecrets: [{name: mirror}],
		defaults: {scale-buffer: "2, 20%", max-scale: 2000000, prewarm: true}, boost: {max-cpu: 4},
		controller: {replicas: 3, resources: {limits: {memory: 3Gi}}, spareBusyPods: false, wakeWhenUnheard: false, kubeAPIQPS: 70, gogc: 80,
			leaderElection: {buckets: 2}, observability: {metrics-protocol: grpc}, PLACEMENT},
		webhook: {replicas: 4, resources: {requests: {cpu: 9m}}, PLACEMENT}, relay: {manageSelector: false, networkPolicies: false, PLACEMENT},
		monitoring: {serviceMonitor: {enabled: true, labels: {release: ours}}, rules: {enabled: true}, dashboard: {enabled: true}}}`, "PLACEMENT", placement))
	placed := []string{"- name: mirror", "pool: system", "key: reserved", "priorityClassName: high", "weight: 7"}
	pod := append([]string{"team: platform", "cost: shared", "topologyKey: zone"}, placed...)
	env := func(name, value string) string { return fmt.Sprintf(`name: %s\s+value: "?%s\b`, name, value) }
	for name, patterns := range map[string][]string{
		"Deployment headroom-system/headroom-controller": append([]string{
			"replicas: 3", "memory: 3Gi", "scaling.headroom.dev/settings: ", env("SERVING_NAMESPACE", "serving"), env("SPARE_BUSY_PODS", "false"),
			env("WAKE_WHEN_UNHEARD", "false"), env("KUBE_API_QPS", "70"), env("GOGC", "80"), env("RELAY_MANAGE_SELECTOR", "false"), env("RELAY_NETWORK_POLICIES", "false"),
		}, pod...),
		"Deployment headroom-system/headroom-webhook":      append([]string{"replicas: 4", "cpu: 9m"}, pod...),
		"PodTemplate serving/headroom-relay":               pod,
		"Job headroom-system/headroom-detach":              append([]string{"- serving"}, placed...),
		"ConfigMap headroom-system/config-defaults":        {`scale-buffer: 2, 20%`, `max-scale: "2000000"`, `\n  prewarm: "true"`},
		"ConfigMap headroom-system/config-boost":           {`max-cpu: "4"`},
		"ConfigMap headroom-system/config-leader-election": {`buckets: "2"`},
		"ConfigMap headroom-system/config-observability":   {`metrics-protocol: grpc`},
		"ServiceMonitor headroom-system/headroom":          {"release: ours", "- serving"},
		"PrometheusRule headroom-system/headroom":          {`spec:\s+groups:`, `\{\{ \$labels.k8s_namespace_name \}\}`},
		"ConfigMap headroom-system/headroom-dashboard":     {`grafana_dashboard: "1"`, `"panels"`},
	} {
		text, _ := yaml.Marshal(all[name])
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).Match(text) {
				t.Errorf("%s lacks %q", name, pattern)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if text, _ := yaml.Marshal(all[name]); bytes.Contains(text, []byte("knative-serving")) {
			t.Errorf("%s names the usual namespace of Serving", name)
		}
	}
}

func TestAMistakeIsRefused(t *testing.T) {
	for _, c := range []struct {
		values string
		flags  []string
		want   string
	}{
		{"mode: ful", usual, "/mode"},
		{"controler: {}", usual, "controler"},
		{"controller: {replicas: 0}", usual, "/controller/replicas"},
		{"defaults: {class: headroom}", usual, "/defaults/class"},
		{"defaults: {autoscaling.knative.dev/min-scale: 1}", usual, "autoscaling.knative.dev/min-scale"},
		{"{}", usual[1:], "--namespace headroom-system"},
		{"{}", usual[:1], "ko resolve"},
	} {
		if text, err := template(c.values, c.flags...); err == nil || !strings.Contains(string(text), c.want) {
			t.Errorf("%s with %v: %v, and it says %.300s", c.values, c.flags, err, text)
		}
	}
}
