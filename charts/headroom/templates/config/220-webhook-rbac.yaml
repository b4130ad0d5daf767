{{- /* Generated from config/220-webhook-rbac.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headroom-webhook
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-webhook
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
rules:
  # update is for the certificate authority.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [validation.webhook.scaling.headroom.dev]
    verbs: [get, list, watch, update]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [selector.webhook.scaling.headroom.dev]
    verbs: [get, list, watch, update]
  # Serving's defaults, in whichever namespace it runs.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [config-autoscaler, config-deployment]
    verbs: [list, watch]
  # A namespace's annotations are its Revisions' defaults.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-webhook
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-webhook}
subjects:
  - {kind: ServiceAccount, name: headroom-webhook, namespace: headroom-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-webhook
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  # Knative's webhook library watches the Secrets of its own namespace.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [headroom-webhook-certs]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom-webhook
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-webhook}
subjects:
  - {kind: ServiceAccount, name: headroom-webhook, namespace: headroom-system}
{{- end }}
