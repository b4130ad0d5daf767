apiVersion: apps/v1
kind: Deployment
metadata:
  name: headroom-controller
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
spec:
  replicas: 2
  selector:
    matchLabels:
      app: headroom-controller
  template:
    metadata:
      labels:
        app: headroom-controller
        app.kubernetes.io/name: headroom
    spec:
      serviceAccountName: headroom-controller
      enableServiceLinks: false
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app: headroom-controller
      containers:
        - name: controller
          image: ko://github.com/headroom-autoscaler/headroom/cmd/controller
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: SYSTEM_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: SERVING_NAMESPACE
              value: knative-serving
            # The chart sets observe here, and then leaves out every right to write.
            - name: MODE
              value: full
            # Knative's library would exit below 1.33. Headroom runs wherever Serving does.
            - name: KUBERNETES_MIN_VERSION
              value: v1.0.0
            # Most of the heap is caches, which last. Collecting sooner saves a quarter of the memory for little CPU.
            - name: GOGC
              value: "50"
            # Marks idle pods with pod-deletion-cost just before a scale-in.
            - name: SPARE_BUSY_PODS
              value: "true"
            # Gives every sleeping Revision a pod while an activator is well but unheard, in case a request waits there.
            - name: WAKE_WHEN_UNHEARD
              value: "true"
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
          resources:
            requests: {cpu: 50m, memory: 100Mi}
            limits: {memory: 2Gi}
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
