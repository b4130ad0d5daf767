# A model that serves one request at a time and takes minutes to load.
# One GPU stays warm beyond those in use, until 30 minutes pass with no request.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: diffusion
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
        autoscaling.knative.dev/scale-buffer: "1"
        autoscaling.knative.dev/scale-buffer-idle-timeout: 30m
        autoscaling.knative.dev/max-scale: "8"
        # A pod is slow to replace, so let them go one at a time.
        autoscaling.knative.dev/scale-down-velocity: 1/2m
        # Keep the activator in the path: it knows which pod is free.
        autoscaling.knative.dev/target-burst-capacity: "-1"
        autoscaling.knative.dev/startup-cpu-boost: 3x
        serving.knative.dev/progress-deadline: 20m
    spec:
      containerConcurrency: 1
      containers:
        - image: registry.example.com/diffusion:1
          resources:
            requests: {cpu: "1", memory: 16Gi}
            limits: {cpu: "2", memory: 16Gi, nvidia.com/gpu: "1"}
