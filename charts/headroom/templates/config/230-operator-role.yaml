{{- /* Generated from config/230-operator-role.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
# For people on call: they may change how Services scale, but not what they run.
# Nothing is bound to it. Grant it for one namespace with a RoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-operator
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
rules:
  - apiGroups: [scaling.headroom.dev]
    resources: [scaleoverrides, scalebudgets]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [scaling.headroom.dev]
    resources: [scaleinquiries]
    verbs: [create, get, delete]
  - apiGroups: [serving.knative.dev]
    resources: [services, revisions]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [podautoscalers]
    verbs: [get, list, watch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [get, list, watch]
{{- end }}
