{{- /* Generated from config/210-relay-rbac.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
# What the controller may do in Serving's namespace: run the relay, and put it
# in the path of the activators' reports. If Serving runs elsewhere, change the
# namespace of these objects, and SERVING_NAMESPACE on the controller.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-relay-manager
  namespace: {{ .Values.servingNamespace }}
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
    app.kubernetes.io/component: controller
rules:
  # Find the activators, the relays and the stock autoscaler.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]

  # Serving's own objects: switch the selector, follow the stock autoscaler's placement, and restart it.
  - apiGroups: [""]
    resources: [services]
    resourceNames: [autoscaler]
    verbs: [get, list, watch, patch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [autoscaler]
    verbs: [get, list, watch, patch]

  # The relay's image and placement, as declared.
  - apiGroups: [""]
    resources: [podtemplates]
    resourceNames: [headroom-relay]
    verbs: [get, list, watch]

  # The relay's objects. Server-side apply creates them, so the names bind creation too.
  - apiGroups: [""]
    resources: [services]
    resourceNames: [headroom-stock-autoscaler]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [services/status]
    resourceNames: [headroom-stock-autoscaler]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [headroom-relay]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    resourceNames: [headroom-relay]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    resourceNames: [headroom-relay, headroom-stock-autoscaler]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom-relay-manager
  namespace: {{ .Values.servingNamespace }}
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: headroom-relay-manager
subjects:
  - kind: ServiceAccount
    name: headroom-controller
    namespace: headroom-system
---
# What the webhook reads before it keeps the selector on the relay.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-selector-keeper
  namespace: {{ .Values.servingNamespace }}
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
    app.kubernetes.io/component: webhook
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [services]
    resourceNames: [headroom-stock-autoscaler]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom-selector-keeper
  namespace: {{ .Values.servingNamespace }}
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
    app.kubernetes.io/component: webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-selector-keeper}
subjects:
  - {kind: ServiceAccount, name: headroom-webhook, namespace: headroom-system}
{{- end }}
