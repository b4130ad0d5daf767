{{- /* Generated from config/220-override-rbac.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-controller-overrides
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
rules:
  - apiGroups: [scaling.headroom.dev]
    resources: [scaleoverrides/status, scalebudgets/status]
    verbs: [update]
  # For min-scale and max-scale on Revisions of the KPA and HPA classes.
  - apiGroups: [serving.knative.dev]
    resources: [revisions]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-controller-overrides
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-controller-overrides}
subjects:
  - {kind: ServiceAccount, name: headroom-controller, namespace: headroom-system}
{{- end }}
