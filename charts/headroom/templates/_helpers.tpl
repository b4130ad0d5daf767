{{/* These fill in the manifests that hack/update-chart.sh makes from config/. */}}

{{- define "headroom.image" -}}
{{- if hasPrefix "ko://" . -}}
{{- fail "this chart is from a checkout, so its images must be built: add --values <(ko resolve -f charts/headroom/values.yaml)" -}}
{{- end -}}
{{ quote . }}
{{- end }}

{{/* placement takes a part's values and the root. It leaves affinity to its caller, which has a default. */}}
{{- define "headroom.placement" -}}
{{- $part := index . 0 -}}
{{- $fields := pick $part "nodeSelector" "tolerations" "topologySpreadConstraints" "priorityClassName" -}}
{{- with (index . 1).Values.imagePullSecrets }}{{ $_ := set $fields "imagePullSecrets" . }}{{ end -}}
{{- with $fields }}{{ toYaml . }}{{ end -}}
{{- end }}

{{/* data makes text of a ConfigMap's values, which people write as numbers and booleans too. */}}
{{- define "headroom.data" -}}
{{- range $key, $value := . }}
  {{ $key }}: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}
{{- end -}}
{{- end }}

{{/* controllerEnv has the settings that config/ leaves at their defaults. */}}
{{- define "headroom.controllerEnv" -}}
{{- if ne (int .Values.controller.kubeAPIQPS) 200 }}
- {name: KUBE_API_QPS, value: {{ int .Values.controller.kubeAPIQPS | quote }}}
{{- end }}
{{- if not .Values.relay.manageSelector }}
- {name: RELAY_MANAGE_SELECTOR, value: "false"}
{{- end }}
{{- if not .Values.relay.networkPolicies }}
- {name: RELAY_NETWORK_POLICIES, value: "false"}
{{- end -}}
{{- end }}

{{/* podAnnotations restarts the controllers when a setting changes that they read only at the start. */}}
{{- define "headroom.podAnnotations" -}}
{{- $all := deepCopy (.podAnnotations | default dict) -}}
{{- if or .leaderElection .observability -}}
{{- $_ := set $all "scaling.headroom.dev/settings" (list .leaderElection .observability | toJson | sha256sum) -}}
{{- end -}}
{{- with $all }}{{ dict "annotations" . | toYaml }}{{ end -}}
{{- end }}
