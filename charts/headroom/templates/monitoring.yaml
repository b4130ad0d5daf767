{{- $name := dict "app.kubernetes.io/name" "headroom" }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: headroom
  namespace: headroom-system
  labels: {{ merge (dict) $name .labels | toJson }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: headroom, app.kubernetes.io/component: metrics}
  namespaceSelector:
    matchNames: [headroom-system, {{ $.Values.servingNamespace }}]
  endpoints:
    - {port: http-metrics, interval: {{ .interval }}}
{{- end }}
{{- end }}
{{- with .Values.monitoring.rules }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: headroom
  namespace: headroom-system
  labels: {{ merge (dict) $name .labels | toJson }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: headroom-dashboard
  namespace: headroom-system
  labels: {{ merge (dict) $name .labels | toJson }}
data:
  headroom.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
