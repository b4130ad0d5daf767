{{- /* Generated from config/200-controller-rbac.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headroom-controller
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
---
# What the controller reads, whether it scales or only observes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-controller-read
  labels:
    app.kubernetes.io/name: headroom
rules:
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [podautoscalers]
    verbs: [get, list, watch]
  - apiGroups: [networking.internal.knative.dev]
    resources: [serverlessservices]
    verbs: [list, watch]
  - apiGroups: [serving.knative.dev]
    resources: [services, revisions, routes]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch]
  # A namespace's annotations are its Revisions' defaults.
  - apiGroups: [""]
    resources: [pods, namespaces]
    verbs: [list, watch]
  # For the metric cpu.
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  - apiGroups: [scaling.headroom.dev]
    resources: [scaleoverrides, scalebudgets]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-controller-read
  labels:
    app.kubernetes.io/name: headroom
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-controller-read}
subjects:
  - {kind: ServiceAccount, name: headroom-controller, namespace: headroom-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-controller
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
rules:
  # It reads its settings, and stores each namespace's usage.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom-controller
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-controller}
subjects:
  - {kind: ServiceAccount, name: headroom-controller, namespace: headroom-system}
---
# Serving's own settings are the defaults of every Revision, ours included.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-read-config
  namespace: {{ .Values.servingNamespace }}
  labels:
    app.kubernetes.io/name: headroom
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom-read-config
  namespace: {{ .Values.servingNamespace }}
  labels:
    app.kubernetes.io/name: headroom
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-read-config}
subjects:
  - {kind: ServiceAccount, name: headroom-controller, namespace: headroom-system}
