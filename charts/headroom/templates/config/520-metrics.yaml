{{- /* Generated from config/520-metrics.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
# It is headless, because each pod must be scraped: a Revision's series come
# from whichever controller leads its namespace.
apiVersion: v1
kind: Service
metadata:
  name: headroom-metrics
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  selector:
    app: headroom-controller
  ports:
    - {name: http-metrics, port: 9090}
