# Headless, because each replica must be scraped: a Revision's series come from
# whichever leads its namespace.
apiVersion: v1
kind: Service
metadata:
  name: headroom-metrics
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    app: headroom-controller
spec:
  clusterIP: None
  selector:
    app: headroom-controller
  ports:
    - {name: http-metrics, port: 9090}
