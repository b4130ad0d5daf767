# Run by `make alerts`. Each case has the series that should fire, and a near miss that should not.
rule_files: [../../docs/monitoring/alerts.yaml]
evaluation_interval: 30s
tests:
  - name: an empty buffer, across a change of leader
    interval: 1m
    input_series:
      - {series: 'headroom_revision_pods_spare{k8s_namespace_name="team",kn_revision_name="shop",mode="live",pod="a"}', values: 0 0 0 stale}
      - {series: 'headroom_revision_pods_buffer{k8s_namespace_name="team",kn_revision_name="shop",mode="live",pod="a"}', values: 2 2 2 stale}
      - {series: 'headroom_revision_pods_spare{k8s_namespace_name="team",kn_revision_name="shop",mode="live",pod="b"}', values: _ _ _ 0x7}
      - {series: 'headroom_revision_pods_buffer{k8s_namespace_name="team",kn_revision_name="shop",mode="live",pod="b"}', values: _ _ _ 2x7}
      - {series: 'headroom_revision_pods_spare{k8s_namespace_name="team",kn_revision_name="no-buffer",mode="live"}', values: 0x10}
      - {series: 'headroom_revision_pods_buffer{k8s_namespace_name="team",kn_revision_name="no-buffer",mode="live"}', values: 0x10}
      - {series: 'headroom_revision_pods_spare{k8s_namespace_name="team",kn_revision_name="one-left",mode="live"}', values: 1x10}
      - {series: 'headroom_revision_pods_buffer{k8s_namespace_name="team",kn_revision_name="one-left",mode="live"}', values: 2x10}
      - {series: 'headroom_revision_pods_spare{k8s_namespace_name="team",kn_revision_name="stopped",mode="live"}', values: 0x10}
      - {series: 'headroom_revision_pods_buffer{k8s_namespace_name="team",kn_revision_name="stopped",mode="live"}', values: 2x10}
      - {series: 'headroom_revision_rule{k8s_namespace_name="team",kn_revision_name="stopped",mode="live",rule="Stop"}', values: 1x10}
      - {series: 'headroom_revision_pods_spare{k8s_namespace_name="team",kn_revision_name="shadow",mode="shadow"}', values: 0x10}
      - {series: 'headroom_revision_pods_buffer{k8s_namespace_name="team",kn_revision_name="shadow",mode="shadow"}', values: 2x10}
    alert_rule_test:
      - {alertname: HeadroomBufferEmpty, eval_time: 4m}
      - alertname: HeadroomBufferEmpty
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, k8s_namespace_name: team, kn_revision_name: shop}
            exp_annotations:
              summary: "team/shop has no spare pod, so a new request waits for one."

  - name: a queue at the ceiling
    interval: 1m
    input_series:
      - {series: 'headroom_revision_queue{k8s_namespace_name="team",kn_revision_name="shop",mode="live"}', values: 3x10}
      - {series: 'headroom_revision_pods_desired{k8s_namespace_name="team",kn_revision_name="shop",mode="live"}', values: 5x10}
      - {series: 'headroom_revision_pods_ceiling{k8s_namespace_name="team",kn_revision_name="shop",mode="live"}', values: 5x10}
      - {series: 'headroom_revision_queue{k8s_namespace_name="team",kn_revision_name="growing",mode="live"}', values: 3x10}
      - {series: 'headroom_revision_pods_desired{k8s_namespace_name="team",kn_revision_name="growing",mode="live"}', values: 4x10}
      - {series: 'headroom_revision_pods_ceiling{k8s_namespace_name="team",kn_revision_name="growing",mode="live"}', values: 5x10}
      - {series: 'headroom_revision_queue{k8s_namespace_name="team",kn_revision_name="coping",mode="live"}', values: 0x10}
      - {series: 'headroom_revision_pods_desired{k8s_namespace_name="team",kn_revision_name="coping",mode="live"}', values: 5x10}
      - {series: 'headroom_revision_pods_ceiling{k8s_namespace_name="team",kn_revision_name="coping",mode="live"}', values: 5x10}
      - {series: 'headroom_revision_queue{k8s_namespace_name="team",kn_revision_name="unbounded",mode="live"}', values: 3x10}
      - {series: 'headroom_revision_pods_desired{k8s_namespace_name="team",kn_revision_name="unbounded",mode="live"}', values: 5x10}
      - {series: 'headroom_revision_queue{k8s_namespace_name="team",kn_revision_name="stopped",mode="live"}', values: 3x10}
      - {series: 'headroom_revision_pods_desired{k8s_namespace_name="team",kn_revision_name="stopped",mode="live"}', values: 0x10}
      - {series: 'headroom_revision_pods_ceiling{k8s_namespace_name="team",kn_revision_name="stopped",mode="live"}', values: 0x10}
    alert_rule_test:
      - {alertname: HeadroomAtCeilingWithQueue, eval_time: 4m}
      - alertname: HeadroomAtCeilingWithQueue
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, k8s_namespace_name: team, kn_revision_name: shop}
            exp_annotations:
              summary: "team/shop is at its ceiling, with more load than its pods can take."

  - name: answers that turn slow after an hour
    interval: 1m
    input_series:
      - {series: 'headroom_revision_response_seconds_total{k8s_namespace_name="team",kn_service_name="shop"}', values: 0+120x59 7200+12000x20}
      - {series: 'headroom_revision_wait_seconds_count{k8s_namespace_name="team",kn_service_name="shop"}', values: 0+600x80}
      - {series: 'headroom_revision_response_seconds_total{k8s_namespace_name="team",kn_service_name="always-long"}', values: 0+12000x80}
      - {series: 'headroom_revision_wait_seconds_count{k8s_namespace_name="team",kn_service_name="always-long"}', values: 0+600x80}
      - {series: 'headroom_revision_response_seconds_total{k8s_namespace_name="team",kn_service_name="still-quick"}', values: 0+6x59 360+300x20}
      - {series: 'headroom_revision_wait_seconds_count{k8s_namespace_name="team",kn_service_name="still-quick"}', values: 0+600x80}
      - {series: 'headroom_revision_response_seconds_total{k8s_namespace_name="team",kn_service_name="sparse"}', values: 0+1x59 60+60x20}
      - {series: 'headroom_revision_wait_seconds_count{k8s_namespace_name="team",kn_service_name="sparse"}', values: 0+1x80}
    alert_rule_test:
      - {alertname: HeadroomAnswersSlow, eval_time: 69m}
      - alertname: HeadroomAnswersSlow
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning, k8s_namespace_name: team, kn_service_name: shop}
            exp_annotations:
              summary: "team/shop takes 20s to answer, over five times as long as usual."

  - name: a missed wait goal
    interval: 1m
    input_series:
      - {series: 'headroom_revision_goal_missed{k8s_namespace_name="team",kn_revision_name="shop",mode="live",measure="p95"}', values: 1x20}
      - {series: 'headroom_revision_goal_missed{k8s_namespace_name="team",kn_revision_name="kept",mode="live",measure="p95"}', values: 0x20}
      - {series: 'headroom_revision_goal_missed{k8s_namespace_name="team",kn_revision_name="recovers",mode="live",measure="p95"}', values: 1x10 0x10}
      - {series: 'headroom_revision_goal_missed{k8s_namespace_name="team",kn_revision_name="shadow",mode="shadow",measure="p95"}', values: 1x20}
    alert_rule_test:
      - {alertname: HeadroomWaitGoalMissed, eval_time: 14m}
      - alertname: HeadroomWaitGoalMissed
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, k8s_namespace_name: team, kn_revision_name: shop, measure: p95}
            exp_annotations:
              summary: "team/shop is over its goal (p95), which cannot be met."

  - name: blocked growth
    interval: 1m
    input_series:
      - {series: 'headroom_revision_problem{k8s_namespace_name="team",kn_revision_name="shop",mode="live",condition="PodsObtained",reason="Unschedulable"}', values: 1x10}
      - {series: 'headroom_revision_problem{k8s_namespace_name="team",kn_revision_name="other",mode="live",condition="Decided",reason="MaxScale"}', values: 1x10}
    alert_rule_test:
      - {alertname: HeadroomGrowthBlocked, eval_time: 4m}
      - alertname: HeadroomGrowthBlocked
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, k8s_namespace_name: team, kn_revision_name: shop, reason: Unschedulable}
            exp_annotations:
              summary: "team/shop cannot get the pods it wants: Unschedulable."

  - name: failing writes
    interval: 1m
    input_series:
      - {series: 'headroom_revision_problem{k8s_namespace_name="team",kn_revision_name="shop",mode="live",condition="WritesAccepted",reason="WriteRefused"}', values: 1x10}
      - {series: 'headroom_revision_pods_desired{k8s_namespace_name="team",kn_revision_name="no-status",mode="live"}', values: 6x10}
      - {series: 'headroom_revision_pods_requested{k8s_namespace_name="team",kn_revision_name="no-status",mode="live"}', values: 2x10}
      - {series: 'headroom_revision_pods_desired{k8s_namespace_name="team",kn_revision_name="moving",mode="live"}', values: 1 2 2 3 3 4}
      - {series: 'headroom_revision_pods_requested{k8s_namespace_name="team",kn_revision_name="moving",mode="live"}', values: 0 1 2 2 3 3}
      - {series: 'headroom_revision_pods_desired{k8s_namespace_name="team",kn_revision_name="shadow",mode="shadow"}', values: 6x10}
      - {series: 'headroom_revision_pods_requested{k8s_namespace_name="team",kn_revision_name="shadow",mode="shadow"}', values: 2x10}
    alert_rule_test:
      - {alertname: HeadroomWritesFailing, eval_time: 2m}
      - alertname: HeadroomWritesFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, k8s_namespace_name: team, kn_revision_name: shop}
            exp_annotations:
              summary: "The API server does not take Headroom's writes for team/shop, so it may not scale."
          - exp_labels: {severity: critical, k8s_namespace_name: team, kn_revision_name: no-status}
            exp_annotations:
              summary: "The API server does not take Headroom's writes for team/no-status, so it may not scale."

  - name: one alert for a lack that every Revision tells of
    interval: 1m
    input_series:
      - {series: 'headroom_revision_problem{k8s_namespace_name="team",kn_revision_name="shop",condition="ClusterSupported",reason="ResourceMissing"}', values: 1x10}
      - {series: 'headroom_revision_problem{k8s_namespace_name="team",kn_revision_name="blog",condition="ClusterSupported",reason="ResourceMissing"}', values: 1x10}
    alert_rule_test:
      - {alertname: HeadroomClusterUnsupported, eval_time: 4m}
      - alertname: HeadroomClusterUnsupported
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, reason: ResourceMissing}
            exp_annotations:
              summary: "The cluster lacks something that Headroom needs: ResourceMissing."

  - name: the query in docs/operations/monitoring.md counts a migrated Revision once
    interval: 1m
    input_series:
      - {series: 'headroom_activators_ready{instance="controller"}', values: 1x2}
      - {series: 'kn_revision_pods_count{instance="controller",k8s_namespace_name="team",kn_revision_name="migrated"}', values: 2x2}
      - {series: 'kn_revision_pods_count{instance="autoscaler",k8s_namespace_name="team",kn_revision_name="migrated"}', values: 30x2}
      - {series: 'kn_revision_pods_count{instance="autoscaler",k8s_namespace_name="team",kn_revision_name="stock"}', values: 400x2}
    promql_expr_test:
      - expr: |
          sum(
            kn_revision_pods_count and on (instance) headroom_activators_ready
            or on (k8s_namespace_name, kn_revision_name) kn_revision_pods_count
          )
        eval_time: 1m
        exp_samples: [{labels: '{}', value: 402}]

  - name: stale data
    interval: 1m
    input_series:
      - {series: 'headroom_revision_data_age_seconds{k8s_namespace_name="team",kn_revision_name="shop",mode="live"}', values: 0+60x10}
      - {series: 'headroom_revision_data_age_seconds{k8s_namespace_name="team",kn_revision_name="fresh",mode="live"}', values: 1x10}
      - {series: 'headroom_revision_data_age_seconds{k8s_namespace_name="team",kn_revision_name="unheard",mode="live"}', values: 0+60x10}
      - {series: 'headroom_revision_problem{k8s_namespace_name="team",kn_revision_name="unheard",mode="live",reason="ActivatorsUnheard"}', values: 1x10}
    alert_rule_test:
      - {alertname: HeadroomDataStale, eval_time: 2m}
      - alertname: HeadroomDataStale
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, k8s_namespace_name: team, kn_revision_name: shop}
            exp_annotations:
              summary: "The load of team/shop is not known, so its pod count will not fall."

  - name: bad settings
    interval: 1m
    input_series:
      - {series: 'headroom_revision_problem{k8s_namespace_name="team",kn_revision_name="shop",mode="live",reason="InvalidAnnotation"}', values: 1x10}
      - {series: 'headroom_revision_problem{k8s_namespace_name="team",kn_revision_name="other",mode="live",reason="IgnoredAnnotation"}', values: 1x10}
    alert_rule_test:
      - {alertname: HeadroomBadSettings, eval_time: 4m}
      - alertname: HeadroomBadSettings
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, k8s_namespace_name: team, kn_revision_name: shop}
            exp_annotations:
              summary: "team/shop has a bad annotation, and scales by its last good value."

  - name: a floor that is not ready, whatever the reason
    interval: 1m
    input_series:
      - {series: 'headroom_override_short{k8s_namespace_name="team",override="kick-off",reason="Starting"}', values: 1 stale}
      - {series: 'headroom_override_short{k8s_namespace_name="team",override="kick-off",reason="Unschedulable"}', values: _ 1 1 stale}
      - {series: 'headroom_override_short{k8s_namespace_name="team",override="prompt",reason="Starting"}', values: 1 stale}
    alert_rule_test:
      - {alertname: HeadroomScheduleNotReady, eval_time: 30s}
      - {alertname: HeadroomScheduleNotReady, eval_time: 4m}
      - alertname: HeadroomScheduleNotReady
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, k8s_namespace_name: team, override: kick-off}
            exp_annotations:
              summary: "ScaleOverride team/kick-off is open, and its floor of pods is not ready."

  - name: a stuck boost
    interval: 1m
    input_series:
      - {series: 'headroom_revision_pods_boost_overdue{k8s_namespace_name="team",kn_revision_name="shop"}', values: 1x10}
      - {series: 'headroom_revision_pods_boost_overdue{k8s_namespace_name="team",kn_revision_name="starting"}', values: 0x10}
      - {series: 'headroom_revision_pods_boost_overdue{k8s_namespace_name="team",kn_revision_name="ending"}', values: 0 1 0 1 0 1 0}
    alert_rule_test:
      - {alertname: HeadroomBoostStuck, eval_time: 4m}
      - alertname: HeadroomBoostStuck
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, k8s_namespace_name: team, kn_revision_name: shop}
            exp_annotations:
              summary: "Pods of team/shop still hold a startup CPU boost that should have ended."

  - name: an unheard activator
    interval: 1m
    input_series:
      - {series: 'headroom_activators_unheard', values: 0 0 1 1}
      - {series: 'headroom_activators_ready', values: 2x10}
    alert_rule_test:
      - {alertname: HeadroomActivatorsUnheard, eval_time: 1m}
      - {alertname: HeadroomActivatorsUnheard, eval_time: 2m}
      - alertname: HeadroomActivatorsUnheard
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Reports from an activator do not reach Headroom. Nothing scales down, and a waiting request may go unseen."

  - name: no ready activator
    interval: 1m
    input_series:
      - {series: 'headroom_activators_unheard', values: 0x10}
      - {series: 'headroom_activators_ready', values: 1 1 0 0}
    alert_rule_test:
      - {alertname: HeadroomActivatorsUnheard, eval_time: 1m}
      - {alertname: HeadroomActivatorsUnheard, eval_time: 2m}
      - alertname: HeadroomActivatorsUnheard
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Reports from an activator do not reach Headroom. Nothing scales down, and a waiting request may go unseen."

  - name: lasting drops
    interval: 1m
    input_series:
      - {series: 'headroom_relay_frames_dropped_total{destination="controller"}', values: 0+5x10}
      - {series: 'headroom_relay_frames_dropped_total{destination="autoscaler"}', values: 0 9x9}
    alert_rule_test:
      - {alertname: HeadroomRelayDropping, eval_time: 5m}
      - alertname: HeadroomRelayDropping
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, destination: controller}
            exp_annotations:
              summary: "The relay is dropping reports on their way to the controller."

  - name: no controller
    interval: 1m
    input_series:
      - {series: 'headroom_relays_connected', values: 0 0 0 stale}
    alert_rule_test:
      - {alertname: HeadroomDown, eval_time: 2m}
      - {alertname: HeadroomDown, eval_time: 4m}
      - alertname: HeadroomDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "No Headroom controller is being scraped. If none is running, its Revisions neither scale nor wake."
