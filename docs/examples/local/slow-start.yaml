# For docs/recipes/slow-start.md: an app that computes before it listens, with and without a boost.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: boosted
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/startup-cpu-boost: 4x
        autoscaling.knative.dev/startup-cpu-boost-hold: 10s
    spec:
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          env: [{name: START_WORK, value: "10"}]
          resources: {requests: {cpu: 50m}, limits: {cpu: 100m}}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: plain
spec:
  template:
    spec:
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          env: [{name: START_WORK, value: "10"}]
          resources: {requests: {cpu: 50m}, limits: {cpu: 100m}}
