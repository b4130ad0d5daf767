{{- /* Generated from config/400-config-observability.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-observability
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
data:
  _example: |
    # These are the controller's defaults. To change one, copy it out of this
    # block and restart the controller.

    # prometheus serves /metrics on port 9090. grpc and http/protobuf push to
    # an OpenTelemetry collector. none turns metrics off.
    metrics-protocol: "prometheus"
    # The collector's URL, for grpc and http/protobuf.
    metrics-endpoint: ""
    # How often to push; 0s is OpenTelemetry's default, one minute.
    metrics-export-interval: "0s"
    # enabled adds Knative's kn.workqueue.* series for the controllers' queues,
    # at about a millicore.
    workqueue-metrics: "disabled"
    # enabled serves pprof on port 8008. It needs no restart.
    runtime-profiling: "disabled"
  {{- include "headroom.data" .Values.controller.observability }}
