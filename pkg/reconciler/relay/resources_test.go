package relay

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

func (w *world) declare(edit func(*corev1.PodTemplateSpec)) {
	templates := w.kube.CoreV1().PodTemplates(serving)
	template, err := templates.Get(w.t.Context(), wiring.Relay, metav1.GetOptions{})
	w.must(err)
	edit(&template.Template)
	_, err = templates.Update(w.t.Context(), template, metav1.UpdateOptions{})
	w.must(err)
	w.seen = ""
}

func (w *world) relayPod() corev1.PodSpec {
	return w.run(5 * time.Second).deployment(wiring.Relay).Spec.Template.Spec
}

func placedOn(pool string) corev1.PodSpec {
	nodes := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: pool, Operator: corev1.NodeSelectorOpExists}}}}}}
	return corev1.PodSpec{
		NodeSelector: map[string]string{"pool": pool}, Tolerations: []corev1.Toleration{{Key: pool}}, PriorityClassName: pool,
		ImagePullSecrets: []corev1.LocalObjectReference{{Name: "stock"}},
		Affinity:         &corev1.Affinity{NodeAffinity: nodes, PodAntiAffinity: &corev1.PodAntiAffinity{}},
	}
}

func TestPlacementByHandStays(t *testing.T) {
	w := newWorld(t).install()
	w.editDeployment(wiring.Relay, func(d *appsv1.Deployment) {
		pod, mine := &d.Spec.Template.Spec, placedOn("mine")
		pod.NodeSelector, pod.Tolerations, pod.PriorityClassName = mine.NodeSelector, mine.Tolerations, mine.PriorityClassName
		pod.Affinity.NodeAffinity, pod.ImagePullSecrets = mine.Affinity.NodeAffinity, mine.ImagePullSecrets
	})
	want := w.relayPod()
	w.editDeployment(wiring.Autoscaler, func(d *appsv1.Deployment) { d.Spec.Template.Spec = placedOn("system") })
	if diff := cmp.Diff(want, w.relayPod()); diff != "" || want.PriorityClassName != "mine" {
		t.Errorf("The priority class was %q, and then (-before +after): %s", want.PriorityClassName, diff)
	}
}

func TestObjectsAreRepairedAndUpgradedAndKeepUsersAdditions(t *testing.T) {
	w := newWorld(t).install()
	w.editDeployment(wiring.Relay, func(d *appsv1.Deployment) {
		d.Spec.Replicas = ptr.To[int32](0)
		d.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "by-hand"}}
	})
	w.must(w.kube.CoreV1().Services(serving).Delete(t.Context(), wiring.Upstream, metav1.DeleteOptions{}))
	w.run(5*time.Second).want(attachment.Attached, wiring.Relay, 1)
	if got := *w.deployment(wiring.Relay).Spec.Replicas; got != 2 {
		t.Errorf("Replicas = %d, want 2", got)
	}

	w.settings.image, w.settings.networkPolicies = "relay:2", false
	w.startController()
	if pod := w.relayPod(); pod.Containers[0].Image != "relay:2" || !cmp.Equal(pod.Tolerations, []corev1.Toleration{{Key: "by-hand"}}) {
		t.Errorf("The pod has image %s and tolerations %v", pod.Containers[0].Image, pod.Tolerations)
	}
	if policies, err := w.kube.NetworkingV1().NetworkPolicies(serving).List(t.Context(), metav1.ListOptions{}); err != nil || len(policies.Items) > 0 {
		t.Errorf("Policies = %v, %v, want none", policies, err)
	}
}

func TestPlacementFollowsTheKPAUnlessDeclared(t *testing.T) {
	w := newWorld(t).install()
	want := w.relayPod()
	check := func(when string) {
		t.Helper()
		if diff := cmp.Diff(want, w.relayPod()); diff != "" {
			t.Fatalf("%s (-want +got): %s", when, diff)
		}
		if writes, err := w.pass(); len(writes) > 0 || err != nil {
			t.Fatalf("%s, at rest: %v, %v", when, writes, err)
		}
	}
	for _, pool := range []string{"system", "moved"} {
		theirs := placedOn(pool)
		w.editDeployment(wiring.Autoscaler, func(d *appsv1.Deployment) { d.Spec.Template.Spec = theirs })
		want.NodeSelector, want.Tolerations, want.PriorityClassName = theirs.NodeSelector, theirs.Tolerations, pool
		want.ImagePullSecrets, want.Affinity.NodeAffinity = theirs.ImagePullSecrets, theirs.Affinity.NodeAffinity
		check("Inherited")
	}

	w.declare(func(pod *corev1.PodTemplateSpec) {
		pod.Labels = map[string]string{"sidecar.istio.io/inject": "true", "app": "mine"}
		pod.Spec.Containers[0].Image = "mirror/relay:1"
		pod.Spec.NodeSelector, pod.Spec.Affinity = map[string]string{"role": "edge"}, &corev1.Affinity{NodeAffinity: placedOn("edge").Affinity.NodeAffinity}
		pod.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "mirror"}, {Name: "stock"}}
	})
	want.Containers[0].Image, want.NodeSelector = "mirror/relay:1", map[string]string{"role": "edge"}
	want.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "mirror"}, {Name: "stock"}}
	want.Affinity.NodeAffinity = placedOn("edge").Affinity.NodeAffinity
	check("Declared")
	if got := w.relayLabels; got["app"] != wiring.Relay || got["sidecar.istio.io/inject"] != "true" {
		t.Errorf("Labels = %v", got)
	}
}

func TestRelayStaysAsItIsWithoutAnImage(t *testing.T) {
	w := newWorld(t).install()
	w.declare(func(pod *corev1.PodTemplateSpec) { pod.Spec.Containers[0].Image = "ko://example.com/relay" })
	unbuilt := w.relayPod()
	w.must(w.kube.CoreV1().PodTemplates(serving).Delete(t.Context(), wiring.Relay, metav1.DeleteOptions{}))
	if missing := w.relayPod(); unbuilt.Containers[0].Image != "relay:1" || missing.Containers[0].Image != "relay:1" {
		t.Errorf("The image became %s, and then %s", unbuilt.Containers[0].Image, missing.Containers[0].Image)
	}
	w.wantEvents("RelayNotDeployed")

	w.settings.image = "relay:2"
	w.startController()
	if got := w.relayPod().Containers[0].Image; got != "relay:2" {
		t.Errorf("With %s and no template, the image is %s", imageEnv, got)
	}
}

func TestSettings(t *testing.T) {
	read := func(image, manage string) (settings, error) {
		return readSettings(func(name string) string {
			return map[string]string{imageEnv: image, wiring.ManageSelectorEnv: manage}[name]
		})
	}
	for _, no := range []string{"false ", " FALSE\n", "fALSE", "0"} {
		if got, err := read("relay:1", no); err != nil || got != (settings{image: "relay:1", networkPolicies: true}) {
			t.Errorf("%q: settings = %+v, %v", no, got, err)
		}
	}
	for _, test := range [][3]string{{"ko://example.com/relay", "", imageEnv}, {"", "manual", wiring.ManageSelectorEnv}} {
		if _, err := read(test[0], test[1]); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%q: error %v does not name %s", test[:2], err, test[2])
		}
	}
}
