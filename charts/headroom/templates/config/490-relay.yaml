{{- /* Generated from config/490-relay.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
# The relay's image and placement. The controller makes the Deployment
# headroom-relay from this, so that the relay outlives these manifests.
#
# It takes the first container's image, the template's labels and annotations,
# and imagePullSecrets, nodeSelector, tolerations, affinity, priorityClassName and
# topologySpreadConstraints. What is not set here follows the stock autoscaler.
apiVersion: v1
kind: PodTemplate
metadata:
  name: headroom-relay
  namespace: {{ .Values.servingNamespace }}
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
    app.kubernetes.io/component: relay
template:
  {{- with .Values.relay }}{{ if or .podLabels .podAnnotations }}
  metadata: {labels: {{ toJson .podLabels }}, annotations: {{ toJson .podAnnotations }}}
  {{- end }}{{ end }}
  spec:
    {{- include "headroom.placement" (list .Values.relay .) | nindent 4 }}
    {{- with .Values.relay.affinity }}
    affinity: {{ toJson . }}
    {{- end }}
    containers:
      - name: relay
        image: {{ include "headroom.image" .Values.images.relay }}
        # As in the Deployment. Pod Security Admission checks templates too.
        securityContext:
          runAsNonRoot: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
---
# Controllers dial each relay at its pod's address, even before it is ready.
# Istio uses mutual TLS to such an address only for a port of a headless Service,
# and for any Host header only if the port is declared as TCP.
apiVersion: v1
kind: Service
metadata:
  name: headroom-relay-feed
  namespace: {{ .Values.servingNamespace }}
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
    app.kubernetes.io/component: relay
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app: headroom-relay
  ports:
    - {name: tcp-feed, port: 8081}
---
# It is headless, because each relay must be scraped.
apiVersion: v1
kind: Service
metadata:
  name: headroom-relay-metrics
  namespace: {{ .Values.servingNamespace }}
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector:
    app: headroom-relay
  ports:
    - {name: http-metrics, port: 9091}
{{- end }}
