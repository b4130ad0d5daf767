# A Revision's pod with two app containers and an injected sidecar.
apiVersion: v1
kind: Pod
metadata:
  generateName: shop-00001-deployment-987c49b75-
  annotations:
    kubectl.kubernetes.io/default-container: user-container
    serving.knative.dev/creator: admin
  labels:
    app: shop-00001
    pod-template-hash: 987c49b75
    serving.knative.dev/configuration: shop
    serving.knative.dev/configurationGeneration: "1"
    serving.knative.dev/revision: shop-00001
    serving.knative.dev/revisionUID: uid
    serving.knative.dev/service: shop
  ownerReferences:
    - {apiVersion: apps/v1, kind: ReplicaSet, name: shop-00001-deployment-987c49b75, uid: owner, controller: true}
spec:
  fieldOfALaterRelease: true
  terminationGracePeriodSeconds: 300
  containers:
    - name: user-container
      image: registry.example.com/shop:1
      env:
        - {name: PORT, value: "8080"}
        - {name: K_REVISION, value: shop-00001}
      ports: [{name: user-port, containerPort: 8080}]
      lifecycle:
        preStop: {httpGet: {path: /wait-for-drain, port: 8022}}
      resources:
        requests: {cpu: 100m, memory: 64Mi}
        limits: {cpu: 200m, memory: 64Mi}
    - name: helper
      image: registry.example.com/helper:1
      resources:
        requests: {cpu: 50m}
    - name: queue-proxy
      image: registry.example.com/queue:1
      env:
        - {name: SERVING_NAMESPACE, value: "ns"}
        - {name: SERVING_SERVICE, value: "shop"}
        - {name: SERVING_CONFIGURATION, value: "shop"}
        - {name: SERVING_REVISION, value: "shop-00001"}
        - {name: QUEUE_SERVING_PORT, value: "8012"}
        - {name: QUEUE_SERVING_TLS_PORT, value: "8112"}
        - {name: CONTAINER_CONCURRENCY, value: "0"}
        - {name: REVISION_TIMEOUT_SECONDS, value: "300"}
        - {name: REVISION_RESPONSE_START_TIMEOUT_SECONDS, value: "0"}
        - {name: REVISION_IDLE_TIMEOUT_SECONDS, value: "0"}
        - {name: SERVING_LOGGING_CONFIG, value: ""}
        - {name: SERVING_LOGGING_LEVEL, value: ""}
        - {name: USER_PORT, value: "8080"}
        - {name: SYSTEM_NAMESPACE, value: "knative-serving"}
        - {name: ENABLE_HTTP2_AUTO_DETECTION, value: "false"}
        - {name: ENABLE_HTTP_FULL_DUPLEX, value: "false"}
        - {name: ROOT_CA, value: ""}
        - {name: ENABLE_MULTI_CONTAINER_PROBES, value: "false"}
      ports:
        - {name: http-queueadm, containerPort: 8022}
        - {name: http-autometric, containerPort: 9090}
        - {name: queue-port, containerPort: 8012}
      readinessProbe:
        httpGet: {port: 8012, httpHeaders: [{name: K-Network-Probe, value: queue}]}
      resources:
        requests: {cpu: 25m}
    - name: mesh-proxy
      image: registry.example.com/mesh:1
      resources:
        requests: {cpu: 10m}
        limits: {cpu: 100m}
