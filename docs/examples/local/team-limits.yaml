# For docs/recipes/team-limits.md: two models under one budget.
apiVersion: scaling.headroom.dev/v1alpha1
kind: ScaleBudget
metadata: {name: gpus}
spec:
  limits: {nvidia.com/gpu: 4}
  priorities:
    - matchLabels: {tier: prod}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: chat
  labels: {tier: prod}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
        autoscaling.knative.dev/scale-buffer: "1"
    spec:
      containerConcurrency: 1
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          resources: {limits: {nvidia.com/gpu: "1"}}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: batch
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
    spec:
      containerConcurrency: 1
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          resources: {limits: {nvidia.com/gpu: "1"}}
