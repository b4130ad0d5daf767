# Submitted as a dry run, to learn that Serving's webhook answers.
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: probe, namespace: default}
spec:
  template:
    spec:
      containers:
        - image: localhost:5000/pause
