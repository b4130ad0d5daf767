#!/usr/bin/env bash
# Makes the chart's manifests from config/, and copies the alerts and the dashboard into it.
# test/chart checks that with mode=full they render as config/ is, and that each value arrives.
# usage: hack/update-chart.sh [CHART]
# shellcheck disable=SC2016 # The dollars are Helm's and sed's.
set -euo pipefail
cd "$(dirname "$0")/.."
chart=${1:-charts/headroom}

# What mode observe installs. All else is for mode full, so that a new file grants an observer nothing.
observer='^(200-controller-rbac|220-network-policy|240-inquiry-rbac|250-lease-priority|300-.*|400-.*|500-controller|520-metrics)\.yaml$'

# workload PART gives a Deployment the values of that part.
workload() {
  local values=.Values.$1
  sed -e "s|^  replicas: .*|  replicas: {{ $values.replicas }}|" \
    -e "/^          resources:/,/^            limits:/c\\          resources: {{ toJson $values.resources }}" \
    -e "/^      affinity:/i\\      {{- include \"headroom.placement\" (list $values .) | nindent 6 }}\n      {{- with $values.affinity }}\n      affinity: {{ toJson . }}\n      {{- else }}" \
    -e '/^      containers:/i\      {{- end }}' \
    -e "/^        app.kubernetes.io\/name: headroom/a\\        {{- with $values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}\n      {{- include \"headroom.podAnnotations\" $values | nindent 6 }}"
}

# setting VARIABLE VALUE
setting() { sed "/- name: $1\$/{n;s|value: .*|value: {{ quote .Values.$2 }}|}"; }

controller() {
  workload controller | setting MODE mode | setting GOGC controller.gogc |
    setting SPARE_BUSY_PODS controller.spareBusyPods | setting WAKE_WHEN_UNHEARD controller.wakeWhenUnheard |
    sed '/^          ports:/i\            {{- include "headroom.controllerEnv" . | nindent 12 }}'
}

relay() {
  sed -e '/^template:/a\  {{- with .Values.relay }}{{ if or .podLabels .podAnnotations }}\n  metadata: {labels: {{ toJson .podLabels }}, annotations: {{ toJson .podAnnotations }}}\n  {{- end }}{{ end }}' \
    -e '/^    containers:/i\    {{- include "headroom.placement" (list .Values.relay .) | nindent 4 }}\n    {{- with .Values.relay.affinity }}\n    affinity: {{ toJson . }}\n    {{- end }}'
}

# data VALUES adds them to a ConfigMap.
data() { cat && echo "  {{- include \"headroom.data\" .Values.$1 }}"; }

fill() {
  case $1 in
  # Deleting a definition would delete what users have written.
  300-*) sed '0,/^  annotations:/s||&\n    helm.sh/resource-policy: keep|' ;;
  400-config-defaults.yaml) data defaults ;;
  400-config-leader-election.yaml) data controller.leaderElection ;;
  400-config-observability.yaml) data controller.observability ;;
  410-config-boost.yaml) data boost ;;
  490-relay.yaml) relay ;;
  500-controller.yaml) controller ;;
  510-webhook.yaml) workload webhook ;;
  *) cat ;;
  esac | sed -e 's|knative-serving|{{ .Values.servingNamespace }}|g' -e 's|ko://.*/cmd/\(.*\)|{{ include "headroom.image" .Values.images.\1 }}|'
}

rm -rf "$chart/templates/config" "$chart/files"
mkdir -p "$chart/templates/config" "$chart/files"
for path in config/*.yaml; do
  file=${path#config/}
  [[ $file != 100-namespace.yaml ]] || continue # Helm keeps its own record in the namespace, so a chart cannot own it.
  {
    echo "{{- /* Generated from $path by hack/update-chart.sh. DO NOT EDIT. */}}"
    if [[ $file =~ $observer ]]; then
      fill "$file" <"$path"
    else
      echo '{{- if eq .Values.mode "full" }}'
      fill "$file" <"$path" | sed 's|^    app.kubernetes.io/name: headroom$|&\n    scaling.headroom.dev/mode: full|'
      echo '{{- end }}'
    fi
  } >"$chart/templates/config/$file"
done
cp docs/monitoring/{alerts.yaml,dashboard.json} "$chart/files"
