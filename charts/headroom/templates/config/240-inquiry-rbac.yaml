{{- /* Generated from config/240-inquiry-rbac.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-inquiries
  labels:
    app.kubernetes.io/name: headroom
rules:
  - apiGroups: [scaling.headroom.dev]
    resources: [scaleinquiries]
    verbs: [list, watch, delete]
  - apiGroups: [scaling.headroom.dev]
    resources: [scaleinquiries/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-inquiries
  labels:
    app.kubernetes.io/name: headroom
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-inquiries}
subjects:
  - {kind: ServiceAccount, name: headroom-controller, namespace: headroom-system}
---
# What `kn-headroom explain`, `list` and `usage` need. It is part of the edit and
# admin roles. It creates objects, so it is not part of view: to give a viewer
# live figures, grant it for one namespace with a RoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-explain
  labels:
    app.kubernetes.io/name: headroom
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [scaling.headroom.dev]
    resources: [scaleinquiries]
    verbs: [create, get, delete]
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [podautoscalers]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
