# For docs/recipes/websockets.md: a pod carries three connections.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: chat
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
        autoscaling.knative.dev/scale-buffer: "1"
        autoscaling.knative.dev/scale-down-delay: 10m
    spec:
      containerConcurrency: 3
      timeoutSeconds: 600
      responseStartTimeoutSeconds: 600
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
