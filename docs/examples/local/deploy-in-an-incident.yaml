# For docs/recipes/deploy-in-an-incident.md: an app that starts in 10 s.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: api
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
    spec:
      containerConcurrency: 10
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          env: [{name: START_DELAY, value: 10s}]
