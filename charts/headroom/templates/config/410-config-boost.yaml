{{- /* Generated from config/410-config-boost.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
{{- if eq .Values.mode "full" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-boost
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    scaling.headroom.dev/mode: full
data:
  _example: |
    # This block is not read. To change a setting, copy it up to data.
    # While a key is unknown or a value is bad, no pod is boosted.

    # "false" stops new boosts. Those under way end as usual.
    enabled: "true"

    # The most that a boost raises one container's CPU request or limit to,
    # such as "4" or "2500m". Nothing is ever lowered. "0" is no cap.
    max-cpu: "0"

    # Set this where nodes run the static CPU manager. They cannot resize a pod
    # of the Guaranteed class, which would keep its boost for life.
    skip-guaranteed-pods: "false"
  {{- include "headroom.data" .Values.boost }}
{{- end }}
