# For docs/recipes/tune.md: a Service that the KPA scales, with a floor that was a guess.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/min-scale: "4"
    spec:
      containerConcurrency: 1
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          env: [{name: START_DELAY, value: 3s}]
