#!/usr/bin/env bash
# Fails if the list of dependencies and their licences is out of date.
set -euo pipefail
cd "$(dirname "$0")/.."

list=$(go run ./hack/licenses)
if ! diff -u third_party/README.md - <<<"$list"; then
  echo "third_party/README.md is out of date: run hack/update-licenses.sh" >&2
  exit 1
fi
