apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: demo
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
        autoscaling.knative.dev/scale-buffer: "2"
        autoscaling.knative.dev/max-scale: "8"
        autoscaling.knative.dev/window: 6s
    spec:
      containerConcurrency: 1
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          env:
            - {name: START_DELAY, value: 3s}
