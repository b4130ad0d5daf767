# For docs/recipes/timer.md: an app that starts in 10 s.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: report
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
        autoscaling.knative.dev/prewarm: "true"
    spec:
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          env: [{name: START_DELAY, value: 10s}]
