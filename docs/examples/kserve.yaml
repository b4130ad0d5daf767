# KServe in its Knative (serverless) mode copies these annotations to the
# template of each component's Knative Service.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: iris
  annotations:
    # Needed even where headroom is the cluster's default: without it, KServe names the KPA.
    autoscaling.knative.dev/class: headroom
    autoscaling.knative.dev/scale-buffer: "2, 20%"
    autoscaling.knative.dev/scale-buffer-idle-timeout: 15m
spec:
  predictor:
    # KServe writes min-scale and max-scale from these. minReplicas defaults to 1.
    minReplicas: 0
    maxReplicas: 20
    containerConcurrency: 4
    model:
      modelFormat:
        name: sklearn
      storageUri: s3://models/iris
