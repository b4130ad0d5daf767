package rig

import "testing"

func TestOnlyANamedOrTheLocalClusterIsChosen(t *testing.T) {
	outside := map[string]string{"KUBECONFIG": "/production"}
	inside := map[string]string{"KUBECONFIG": "/production", "HEADROOM_CLUSTER_DIR": "/state", "HEADROOM_LOCAL_INGRESS": "10.99.0.1:80"}
	kind := target{context: "kind-kind", ingress: "127.0.0.1:8080"}
	var refused target

	for name, test := range map[string]struct {
		env         map[string]string
		named, want target
	}{
		"nothing named":           {outside, target{}, refused},
		"an ingress alone":        {outside, target{ingress: kind.ingress}, refused},
		"a kubeconfig's default":  {outside, target{kubeconfig: "/production", ingress: kind.ingress}, refused},
		"a context alone, inside": {inside, target{context: kind.context}, refused},
		"named in full":           {outside, kind, kind},
		"inside the local cluster": {inside, target{}, target{
			kubeconfig: "/state/kubeconfig", context: "headroom-local", ingress: "10.99.0.1:80", local: true,
		}},
	} {
		got, err := test.named.resolve(func(key string) string { return test.env[key] })
		if got != test.want || (err != nil) != (test.want == refused) {
			t.Errorf("%s: got %+v and error %v, want %+v", name, got, err, test.want)
		}
	}
}
