#!/usr/bin/env bash
# Fails if the reference of the command line is out of date.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! hack/update-docs.sh /dev/stdout | diff -u docs/reference/cli.md -; then
  echo "docs/reference/cli.md is out of date: run hack/update-docs.sh" >&2
  exit 1
fi
