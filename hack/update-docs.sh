#!/usr/bin/env bash
# Regenerates the reference of the command line.
# usage: hack/update-docs.sh [FILE]
set -euo pipefail
cd "$(dirname "$0")/.."

# The default of --serving-namespace follows this variable.
page=$(env -u SERVING_NAMESPACE go run ./hack/clidoc)
echo "$page" >"${1:-docs/reference/cli.md}"
