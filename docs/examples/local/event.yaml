# For docs/recipes/event.md: an app that starts in 10 s.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: tickets
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
    spec:
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          env: [{name: START_DELAY, value: 10s}]
