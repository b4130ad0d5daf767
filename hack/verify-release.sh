#!/usr/bin/env bash
# Fails if a Go name of the API, a flag, a resource field or a JSON key of the last release has gone.
set -euo pipefail
cd "$(dirname "$0")/.."

released=$(mktemp -d)
trap 'rm -rf "$released"' EXIT
hack/released "$released"
go run ./hack/compat "$released" .
