# What the controller may do in Serving's namespace: run the relay, and put it
# in the path of the activators' reports. If Serving runs elsewhere, change the
# namespace of both objects, and SERVING_NAMESPACE on the controller.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-relay-manager
  namespace: knative-serving
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/component: controller
rules:
  # Find the activators and the relays.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]

  # Serving's own objects: switch the selector, and restart the stock autoscaler.
  - apiGroups: [""]
    resources: [services]
    resourceNames: [autoscaler]
    verbs: [get, list, watch, patch]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [autoscaler]
    verbs: [patch]

  # The relay's objects. Server-side apply creates them, so the names bind creation too.
  - apiGroups: [""]
    resources: [services]
    resourceNames: [headroom-stock-autoscaler]
    verbs: [get, list, watch, create, patch]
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
  namespace: knative-serving
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: headroom-relay-manager
subjects:
  - kind: ServiceAccount
    name: headroom-controller
    namespace: headroom-system
