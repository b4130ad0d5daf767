#!/usr/bin/env bash
# Regenerates the list of dependencies and their licences.
set -euo pipefail
cd "$(dirname "$0")/.."

list=$(go run ./hack/licenses)
echo "$list" >third_party/README.md
