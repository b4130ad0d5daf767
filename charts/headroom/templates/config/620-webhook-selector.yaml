{{- /* Generated from config/620-webhook-selector.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
# Keeps Serving's Service on a working relay when its owner, such as the Knative
# Operator or a GitOps tool, applies it again.
#
# The webhook writes clientConfig.caBundle, and nothing else.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: selector.webhook.scaling.headroom.dev
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
webhooks:
  - name: selector.webhook.scaling.headroom.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: headroom-system, name: headroom-webhook, path: /selector}
    # With no answer the change goes through, and the controller switches the selector again.
    failurePolicy: Ignore
    timeoutSeconds: 3
    sideEffects: None
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [services]
        operations: [UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ .Values.servingNamespace }}
    matchConditions:
      - name: leaves-the-relay
        expression: >-
          request.name == 'autoscaler' &&
          oldObject.?spec.?selector.?app.orValue('') == 'headroom-relay' &&
          object.?spec.?selector.?app.orValue('') == 'autoscaler'
{{- end }}
