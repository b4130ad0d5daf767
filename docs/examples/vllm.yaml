# A vLLM that scales on its requests, its KV cache and its queue. docs/operations/platforms.md explains the targets.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: chat
  annotations:
    serving.kserve.io/deploymentMode: Knative
    autoscaling.knative.dev/class: headroom
    # Loading the weights can take longer than Serving's default of 10 minutes.
    serving.knative.dev/progress-deadline: 30m
spec:
  predictor:
    annotations:
      # vLLM serves /metrics on its serving port, so metrics-endpoint is not needed.
      autoscaling.knative.dev/extra-metrics: vllm:kv_cache_usage_perc=0.8, vllm:num_requests_waiting=4
      autoscaling.knative.dev/target-utilization-percentage: "100"
      # A queue grows for as long as a new pod starts, so do not order a pod for all of it.
      autoscaling.knative.dev/scale-up-velocity: 2/2m
      autoscaling.knative.dev/scale-down-delay: 10m
    minReplicas: 0
    maxReplicas: 8
    scaleTarget: 32
    timeout: 600
    model:
      modelFormat:
        name: vLLM
      storageUri: pvc://models/chat
      resources:
        requests: {cpu: "4", memory: 24Gi}
        limits: {cpu: "4", memory: 24Gi, nvidia.com/gpu: "1"}
