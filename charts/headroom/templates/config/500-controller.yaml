{{- /* Generated from config/500-controller.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: headroom-controller
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
spec:
  replicas: {{ .Values.controller.replicas }}
  selector:
    matchLabels:
      app: headroom-controller
  template:
    metadata:
      labels:
        app: headroom-controller
        app.kubernetes.io/name: headroom
        {{- with .Values.controller.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- include "headroom.podAnnotations" .Values.controller | nindent 6 }}
    spec:
      serviceAccountName: headroom-controller
      enableServiceLinks: false
      {{- include "headroom.placement" (list .Values.controller .) | nindent 6 }}
      {{- with .Values.controller.affinity }}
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
                    app: headroom-controller
      {{- end }}
      containers:
        - name: controller
          image: {{ include "headroom.image" .Values.images.controller }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: SYSTEM_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: SERVING_NAMESPACE
              value: {{ .Values.servingNamespace }}
            # The chart sets observe here, and then leaves out every right to write.
            - name: MODE
              value: {{ quote .Values.mode }}
            # Knative's library would exit below 1.33. Headroom runs wherever Serving does.
            - name: KUBERNETES_MIN_VERSION
              value: v1.0.0
            # Most of the heap is caches, which last. Collecting sooner saves a quarter of the memory for little CPU.
            - name: GOGC
              value: {{ quote .Values.controller.gogc }}
            # Marks idle pods with pod-deletion-cost just before a scale-in.
            - name: SPARE_BUSY_PODS
              value: {{ quote .Values.controller.spareBusyPods }}
            # Gives every sleeping Revision a pod while an activator is well but unheard, in case a request waits there.
            - name: WAKE_WHEN_UNHEARD
              value: {{ quote .Values.controller.wakeWhenUnheard }}
            {{- include "headroom.controllerEnv" . | nindent 12 }}
          ports:
            - {name: probes, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            httpGet: {path: /readiness, port: probes}
            periodSeconds: 1
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /readiness, port: probes}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health, port: probes}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson .Values.controller.resources }}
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
  name: headroom-controller
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app: headroom-controller
