{{- /* Generated from config/610-webhook-boost.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
# The webhook writes clientConfig.caBundle, and nothing else.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: boost.webhook.scaling.headroom.dev
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
webhooks:
  - name: boost.webhook.scaling.headroom.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {namespace: headroom-system, name: headroom-webhook, path: /boost}
    # With no answer a pod starts unboosted. It is called at most twice, so it
    # costs a pod at most 2 s.
    failurePolicy: Ignore
    timeoutSeconds: 1
    reinvocationPolicy: IfNeeded
    # It records events.
    sideEffects: NoneOnDryRun
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
    objectSelector:
      matchExpressions:
        - {key: serving.knative.dev/revisionUID, operator: Exists}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [kube-system, kube-public, kube-node-lease, {{ .Values.servingNamespace }}, headroom-system]
{{- end }}
