#!/usr/bin/env bash
# Fails if hack/update-chart.sh would change anything. It works on a copy.
set -euo pipefail
cd "$(dirname "$0")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r charts/headroom "$copy"
hack/update-chart.sh "$copy/headroom"
if ! diff -ru charts/headroom "$copy/headroom"; then
  echo "The chart is out of date. Run hack/update-chart.sh." >&2
  exit 1
fi
