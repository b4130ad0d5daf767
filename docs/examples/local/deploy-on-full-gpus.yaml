# For docs/recipes/deploy-on-full-gpus.md. Serving's allow-zero-initial-scale must be on.
apiVersion: scaling.headroom.dev/v1alpha1
kind: ScaleBudget
metadata: {name: gpus}
spec:
  limits: {nvidia.com/gpu: 4}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: model
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
        autoscaling.knative.dev/initial-scale: "0"
        autoscaling.knative.dev/scale-buffer: "2"
        autoscaling.knative.dev/target-burst-capacity: "-1"
    spec:
      containerConcurrency: 1
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          env: [{name: START_DELAY, value: 10s}]
          resources: {limits: {nvidia.com/gpu: "1"}}
