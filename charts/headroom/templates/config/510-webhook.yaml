{{- /* Generated from config/510-webhook.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
# The webhook fills this in, and renews it.
apiVersion: v1
kind: Secret
metadata:
  name: headroom-webhook-certs
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
---
apiVersion: v1
kind: Service
metadata:
  name: headroom-webhook
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
spec:
  selector:
    app: headroom-webhook
  ports:
    - {name: https-webhook, port: 443, targetPort: https-webhook}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: headroom-webhook
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
spec:
  replicas: {{ .Values.webhook.replicas }}
  selector:
    matchLabels:
      app: headroom-webhook
  template:
    metadata:
      labels:
        app: headroom-webhook
        app.kubernetes.io/name: headroom
        {{- with .Values.webhook.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- include "headroom.podAnnotations" .Values.webhook | nindent 6 }}
    spec:
      serviceAccountName: headroom-webhook
      enableServiceLinks: false
      {{- include "headroom.placement" (list .Values.webhook .) | nindent 6 }}
      {{- with .Values.webhook.affinity }}
      affinity: {{ toJson . }}
      {{- else }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app: headroom-webhook
      {{- end }}
      containers:
        - name: webhook
          image: {{ include "headroom.image" .Values.images.webhook }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: SYSTEM_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: SERVING_NAMESPACE
              value: {{ .Values.servingNamespace }}
            # Knative's library would exit below 1.33. Headroom runs wherever Serving does.
            - name: KUBERNETES_MIN_VERSION
              value: v1.0.0
          ports:
            - {name: https-webhook, containerPort: 8443}
            - {name: probes, containerPort: 8080}
          # The probes' port opens once the caches are full. The webhook's own
          # port answers a probe only once it has a certificate.
          startupProbe:
            httpGet: {path: /readiness, port: probes}
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            httpGet: {port: https-webhook, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health, port: probes}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.webhook.resources }}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: headroom-webhook
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: headroom-webhook
{{- end }}
