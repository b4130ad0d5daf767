{{- /* Generated from config/400-config-defaults.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-defaults
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
data:
  _example: |
    # This block is not read. To give every Revision a default, add a key to
    # data: any annotation but class, without autoscaling.knative.dev/.
    # A Revision's own annotation comes first, and then its Namespace's.
    # An edit takes effect at once.

    # Shadow every Service that another autoscaler scales.
    headroom-shadow: "true"

    # Have pods ready for timers and daily rushes.
    prewarm: "true"
  {{- include "headroom.data" .Values.defaults }}
