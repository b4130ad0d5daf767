{{- /* Generated from config/400-config-leader-election.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-leader-election
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
data:
  _example: |
    # These are the controller's defaults. To change one, copy it out of this
    # block and restart the controller.

    # After a crash, a standby takes over once the lease has run out.
    lease-duration: "10s"
    # A leader renews three times within this, and stops writing this long after
    # its last renewal. Keep it at least 3s below lease-duration: that is the
    # longest that a write may take.
    renew-deadline: "7s"
    # After a clean stop, a standby takes over within 2.2 times this.
    retry-period: "700ms"
    # How many leases the namespaces are divided over, from 1 to 10. The
    # controllers share them evenly. After a change, those that have not been
    # restarted lead until the last of them has.
    buckets: "1"
  {{- include "headroom.data" .Values.controller.leaderElection }}
