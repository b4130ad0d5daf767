# Prometheus alert rules for Headroom. Each aggregates the controller's pod
# away, so that a change of leader does not restart an alert's clock.
groups:
  - name: headroom.revisions
    rules:
      - alert: HeadroomBufferEmpty
        expr: |
          max by (k8s_namespace_name, kn_revision_name) (headroom_revision_pods_spare{mode="live"}) == 0
          and on (k8s_namespace_name, kn_revision_name) headroom_revision_pods_buffer{mode="live"} > 0
          unless on (k8s_namespace_name, kn_revision_name) headroom_revision_rule{rule="Stop"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} has no spare pod, so a new request waits for one."

      - alert: HeadroomAtCeilingWithQueue
        expr: |
          max by (k8s_namespace_name, kn_revision_name) (headroom_revision_queue{mode="live"}) > 0
          and on (k8s_namespace_name, kn_revision_name)
            headroom_revision_pods_desired{mode="live"} >= (headroom_revision_pods_ceiling{mode="live"} > 0)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} is at its ceiling, with more load than its pods can take."

      - alert: HeadroomAnswersSlow
        # With few requests, one long connection would look like slow answers.
        expr: |
          sum by (k8s_namespace_name, kn_service_name) (rate(headroom_revision_response_seconds_total[5m]))
            / (sum by (k8s_namespace_name, kn_service_name) (rate(headroom_revision_wait_seconds_count[5m])) > 0.1)
          > clamp_min(
            5 * sum by (k8s_namespace_name, kn_service_name) (rate(headroom_revision_response_seconds_total[6h] offset 20m))
              / sum by (k8s_namespace_name, kn_service_name) (rate(headroom_revision_wait_seconds_count[6h] offset 20m)), 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.k8s_namespace_name }}/{{ $labels.kn_service_name }} takes {{ $value | humanizeDuration }} to answer, over five times as long as usual."

      - alert: HeadroomWaitGoalMissed
        expr: max by (k8s_namespace_name, kn_revision_name, measure) (headroom_revision_goal_missed{mode="live"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} is over its goal ({{ $labels.measure }}), which cannot be met."

      - alert: HeadroomGrowthBlocked
        expr: max by (k8s_namespace_name, kn_revision_name, reason) (headroom_revision_problem{condition="PodsObtained"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} cannot get the pods it wants: {{ $labels.reason }}."

      - alert: HeadroomWritesFailing
        # The counts tell of it even if the condition cannot be written either.
        expr: |
          max by (k8s_namespace_name, kn_revision_name) (headroom_revision_problem{condition="WritesAccepted"})
          or max by (k8s_namespace_name, kn_revision_name)
            (headroom_revision_pods_desired{mode="live"} != headroom_revision_pods_requested{mode="live"})
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "The API server does not take Headroom's writes for {{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }}, so it may not scale."

      - alert: HeadroomDataStale
        # One alert about the activators is enough, rather than one for each Revision.
        expr: |
          max by (k8s_namespace_name, kn_revision_name) (headroom_revision_data_age_seconds{mode="live"}) > 60
          unless on (k8s_namespace_name, kn_revision_name) headroom_revision_problem{reason="ActivatorsUnheard"}
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The load of {{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} is not known, so its pod count will not fall."

      - alert: HeadroomBadSettings
        expr: max by (k8s_namespace_name, kn_revision_name) (headroom_revision_problem{reason="InvalidAnnotation"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} has a bad annotation, and scales by its last good value."

      - alert: HeadroomScheduleNotReady
        expr: max by (k8s_namespace_name, override) (headroom_override_short)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "ScaleOverride {{ $labels.k8s_namespace_name }}/{{ $labels.override }} is open, and its floor of pods is not ready."

      - alert: HeadroomBoostStuck
        expr: max by (k8s_namespace_name, kn_revision_name) (headroom_revision_pods_boost_overdue) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Pods of {{ $labels.k8s_namespace_name }}/{{ $labels.kn_revision_name }} still hold a startup CPU boost that should have ended."

  - name: headroom.system
    rules:
      - alert: HeadroomActivatorsUnheard
        expr: max(headroom_activators_unheard) > 0 or max(headroom_activators_ready) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Reports from an activator do not reach Headroom. Nothing scales down, and a waiting request may go unseen."

      - alert: HeadroomClusterUnsupported
        expr: max by (reason) (headroom_revision_problem{condition="ClusterSupported"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The cluster lacks something that Headroom needs: {{ $labels.reason }}."

      - alert: HeadroomRelayDropping
        expr: sum by (destination) (rate(headroom_relay_frames_dropped_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The relay is dropping reports on their way to the {{ $labels.destination }}."

      - alert: HeadroomDown
        expr: absent(headroom_relays_connected)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No Headroom controller is being scraped. If none is running, its Revisions neither scale nor wake."
