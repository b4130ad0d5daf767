{{- if .Values.detach.enabled }}
# The Job runs with the rights of the release that is being replaced. In mode observe, those only show it that there is nothing to do.
apiVersion: batch/v1
kind: Job
metadata:
  name: headroom-detach
  namespace: headroom-system
  labels: {app.kubernetes.io/name: headroom, app.kubernetes.io/component: detach}
  annotations:
    helm.sh/hook: pre-delete{{ if eq .Values.mode "observe" }},pre-upgrade,pre-rollback{{ end }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {app.kubernetes.io/name: headroom, app.kubernetes.io/component: detach}
      # A sidecar would keep the Job from ending.
      annotations: {sidecar.istio.io/inject: "false"}
    spec:
      serviceAccountName: headroom-detach
      restartPolicy: Never
      enableServiceLinks: false
      {{- include "headroom.placement" (list (omit .Values.controller "topologySpreadConstraints") .) | nindent 6 }}
      {{- with dig "affinity" "nodeAffinity" nil .Values.controller }}
      affinity: {nodeAffinity: {{ toJson . }}}
      {{- end }}
      containers:
        - name: detach
          image: {{ include "headroom.image" .Values.images.cli }}
          args: [detach, --serving-namespace, {{ quote .Values.servingNamespace }}]
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 20m, memory: 40Mi}
            limits: {memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: headroom-detach
  namespace: headroom-system
  labels: {app.kubernetes.io/name: headroom, app.kubernetes.io/component: detach}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-detach
  namespace: headroom-system
  labels: {app.kubernetes.io/name: headroom, app.kubernetes.io/component: detach}
rules:
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [headroom-controller, headroom-webhook]
    verbs: [get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom-detach
  namespace: headroom-system
  labels: {app.kubernetes.io/name: headroom, app.kubernetes.io/component: detach}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-detach}
subjects:
  - {kind: ServiceAccount, name: headroom-detach, namespace: headroom-system}
---
# This and the next Role are empty in mode observe, and not left out: the Job cannot delete its own rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: headroom-detach
  labels: {app.kubernetes.io/name: headroom, app.kubernetes.io/component: detach}
{{- if eq .Values.mode "full" }}
rules:
  # Find whatever still needs Headroom.
  - apiGroups: [serving.knative.dev]
    resources: [services, configurations]
    verbs: [list]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list]
  # Restore the bounds that overrides changed, and remove conditions and records.
  - apiGroups: [serving.knative.dev]
    resources: [revisions]
    verbs: [get, list, patch]
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [podautoscalers]
    verbs: [get, list]
  - apiGroups: [autoscaling.internal.knative.dev]
    resources: [podautoscalers/status]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [deployments, replicasets]
    verbs: [get, list, patch]
  # End boosts.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, patch]
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  # Delete what only this mode needs.
  - apiGroups: [admissionregistration.k8s.io, rbac.authorization.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations, clusterroles, clusterrolebindings]
    verbs: [list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [boost.webhook.scaling.headroom.dev, selector.webhook.scaling.headroom.dev, validation.webhook.scaling.headroom.dev]
    verbs: [delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    resourceNames: [headroom-controller, headroom-controller-boost, headroom-controller-overrides, headroom-operator, headroom-webhook, headroom-webhook-boost]
    verbs: [delete]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: headroom-detach
  labels: {app.kubernetes.io/name: headroom, app.kubernetes.io/component: detach}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-detach}
subjects:
  - {kind: ServiceAccount, name: headroom-detach, namespace: headroom-system}
---
# Give the activators back to the stock autoscaler, and delete the relay.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: headroom-detach
  namespace: {{ .Values.servingNamespace }}
  labels: {app.kubernetes.io/name: headroom, app.kubernetes.io/component: detach}
{{- if eq .Values.mode "full" }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [config-autoscaler]
    verbs: [get]
  - apiGroups: [""]
    resources: [services]
    resourceNames: [autoscaler]
    verbs: [get, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: ["", apps, policy, networking.k8s.io, rbac.authorization.k8s.io]
    resources: [services, podtemplates, deployments, poddisruptionbudgets, networkpolicies, roles, rolebindings]
    verbs: [list]
  - apiGroups: ["", apps, policy, networking.k8s.io, rbac.authorization.k8s.io]
    resources: [services, podtemplates, deployments, poddisruptionbudgets, networkpolicies, roles, rolebindings]
    resourceNames: [headroom-relay, headroom-relay-feed, headroom-relay-metrics, headroom-relay-manager, headroom-selector-keeper, headroom-stock-autoscaler]
    verbs: [delete]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: headroom-detach
  namespace: {{ .Values.servingNamespace }}
  labels: {app.kubernetes.io/name: headroom, app.kubernetes.io/component: detach}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: headroom-detach}
subjects:
  - {kind: ServiceAccount, name: headroom-detach, namespace: headroom-system}
{{- end }}
