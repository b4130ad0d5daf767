# For docs/recipes/gpu-model.md: a model that loads in 20 s.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: model
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
        autoscaling.knative.dev/scale-buffer: "1"
        autoscaling.knative.dev/scale-buffer-idle-timeout: 2m
        autoscaling.knative.dev/max-scale: "4"
        autoscaling.knative.dev/target-burst-capacity: "-1"
    spec:
      containerConcurrency: 1
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          env: [{name: START_DELAY, value: 20s}]
          resources: {limits: {nvidia.com/gpu: "1"}}
