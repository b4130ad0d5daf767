# For docs/start/first-service.md: a Service that the KPA scales.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    spec:
      containerConcurrency: 1
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          env: [{name: START_DELAY, value: 3s}]
