{{- /* Generated from config/205-scaling-rbac.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
# What the controller writes to scale the Revisions of its class.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-controller
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
rules:
  # Some clusters ask for finalizers before an object may be given an owner.
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [podautoscalers/status, podautoscalers/finalizers]
    verbs: [update]
  - apiGroups: [networking.internal.knative.dev]
    resources: [serverlessservices]
    verbs: [create, update]
  # The count and its record go in one patch, which the scale subresource cannot carry.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [patch]
  # For pod-deletion-cost.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-controller
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-controller}
subjects:
  - {kind: ServiceAccount, name: headroom-controller, namespace: headroom-system}
{{- end }}
