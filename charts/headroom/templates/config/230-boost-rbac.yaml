{{- /* Generated from config/230-boost-rbac.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
# What the webhook reads to size a boost.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-webhook-boost
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
rules:
  # update is for the certificate authority.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [boost.webhook.scaling.headroom.dev]
    verbs: [get, list, watch, update]
  - apiGroups: [serving.knative.dev]
    resources: [revisions]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-webhook-boost
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-webhook-boost}
subjects:
  - {kind: ServiceAccount, name: headroom-webhook, namespace: headroom-system}
---
# What the controller writes to end one: the resize, then the pod's record.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-controller-boost
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
rules:
  - apiGroups: [""]
    resources: [pods/resize, pods]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-controller-boost
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-controller-boost}
subjects:
  - {kind: ServiceAccount, name: headroom-controller, namespace: headroom-system}
{{- end }}
