# A JVM service whose load wanders. The pod count holds while utilization is
# from 30% to 75%, and never falls by more than a tenth or two pods a minute.
apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  name: shop
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
        autoscaling.knative.dev/target: "50"
        autoscaling.knative.dev/scale-range: 30-75
        autoscaling.knative.dev/min-scale: "2"
        autoscaling.knative.dev/max-scale: "100"
        # Each new pod opens database connections.
        autoscaling.knative.dev/scale-up-velocity: 4/15s, 100%/15s
        autoscaling.knative.dev/scale-down-velocity: 2/1m, 10%/1m
        # The hold covers compilation during the first requests.
        autoscaling.knative.dev/startup-cpu-boost: 4x
        autoscaling.knative.dev/startup-cpu-boost-hold: 20s
    spec:
      containers:
        - image: registry.example.com/shop:1
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {cpu: 500m, memory: 512Mi}
