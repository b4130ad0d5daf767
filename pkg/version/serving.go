package version

import kubeversion "k8s.io/apimachinery/pkg/util/version"

const (
	// Label gives the release of each of Serving's objects.
	Label = "app.kubernetes.io/version"
	// MinServing is the first release that passes an edit of a Revision's
	// autoscaling annotations to its PodAutoscaler, without replacing its pods.
	MinServing = "1.21"
)

// ServingTooOld takes a value of Label. One that is no version, as in a build from source, is not too old.
func ServingTooOld(label string) bool {
	v, err := kubeversion.ParseGeneric(label)
	return err == nil && v.LessThan(kubeversion.MustParseGeneric(MinServing))
}

// ServingNeeded begins a sentence about a Serving that is too old.
func ServingNeeded(label string) string {
	return "Headroom needs Knative Serving " + MinServing + " or later, and this is " + label
}
