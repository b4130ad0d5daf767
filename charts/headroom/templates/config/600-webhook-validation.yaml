{{- /* Generated from config/600-webhook-validation.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
# The webhook writes clientConfig.caBundle, and nothing else.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validation.webhook.scaling.headroom.dev
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
webhooks:
  - name: validation.webhook.scaling.headroom.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: headroom-system, name: headroom-webhook, path: /validate}
    # The controller checks again, so nothing depends on an answer.
    failurePolicy: Ignore
    timeoutSeconds: 2
    sideEffects: None
    rules:
      - apiGroups: [serving.knative.dev]
        apiVersions: [v1]
        resources: [services, configurations, revisions]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [scaling.headroom.dev]
        apiVersions: [v1alpha1]
        resources: [scaleoverrides, scalebudgets]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    # The webhook never refuses Serving's own writes. This keeps a slow one from delaying them.
    matchConditions:
      - name: not-serving-itself
        expression: request.userInfo.username != 'system:serviceaccount:{{ .Values.servingNamespace }}:controller'
  - name: namespace-defaults.validation.webhook.scaling.headroom.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: headroom-system, name: headroom-webhook, path: /validate}
    failurePolicy: Ignore
    timeoutSeconds: 2
    sideEffects: None
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [namespaces]
        operations: [CREATE, UPDATE]
        scope: Cluster
    matchConditions:
      - name: has-defaults
        expression: object.metadata.?annotations.orValue({}).exists(key, key.startsWith('autoscaling.knative'))
  - name: cluster-defaults.validation.webhook.scaling.headroom.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: headroom-system, name: headroom-webhook, path: /validate}
    failurePolicy: Ignore
    timeoutSeconds: 2
    sideEffects: None
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: headroom-system
    matchConditions:
      - name: is-config-defaults
        expression: request.name == 'config-defaults'
{{- end }}
