# For docs/recipes/web-app.md. With ?cpu=20ms, a pod's CPU allows five requests a second.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
    spec:
      containers:
        - image: ko://github.com/headroom-autoscaler/headroom/test/images/app
          resources: {limits: {cpu: 100m}}
