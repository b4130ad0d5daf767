apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: headroom
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
    spec:
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          resources: {limits: {cpu: 100m}}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: kpa
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: kpa.autoscaling.knative.dev
    spec:
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          resources: {limits: {cpu: 100m}}
