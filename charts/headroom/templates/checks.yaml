{{- if ne .Release.Namespace "headroom-system" }}
{{- fail "install into the namespace where kn-headroom looks for it: add --namespace headroom-system --create-namespace" }}
{{- end }}

{{- /* Adopted in mode observe, an install would keep its relay and its rights, and its Services would stop scaling. */}}
{{- if and .Release.IsInstall (eq .Values.mode "observe") }}
{{- if lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "headroom-controller" }}
{{- fail "this cluster already has a Headroom that scales: adopt it with --set mode=full --take-ownership --force-conflicts" }}
{{- end }}
{{- end }}
