package inquire

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

// Usage returns an Answer that has the usage of a Service, or with no name, of
// every one in the namespace. Only the controller has it, so there is no fallback.
func (c *Client) Usage(ctx context.Context, namespace, name string, sinceSeconds int32) (*explain.Answer, error) {
	answer, err := c.Ask(ctx, namespace, v1alpha1.ScaleInquirySpec{Usage: true, Service: name, SinceSeconds: sinceSeconds})
	switch {
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w; the ClusterRole headroom-explain has the rights that this needs", err)
	case apierrors.IsNotFound(err) && !IsMissingNamespace(err):
		return nil, errNotInstalled
	case errors.Is(err, errNoAnswer):
		return nil, fmt.Errorf("%w; see 'kn-headroom doctor'", err)
	case err == nil && answer.Usage == nil:
		return nil, errors.New("the Headroom in this cluster is too old to count usage: upgrade it")
	}
	return answer, err
}
