# shellcheck shell=bash
# What the scripts on both sides of the node's boundary share.

node_name=headroom
node_ip=10.99.0.1
pod_cidr=10.99.0.0/16
# The node answers at every address of this range, for tests that stand in for more pods than it can run.
spare_cidr=10.98.0.0/16
service_cidr=10.96.0.0/16
apiserver_service_ip=10.96.0.1
registry=localhost:5000
traefik_api=127.0.0.1:5080

die() { echo "cluster: $*" >&2; exit 1; }

# await SECONDS WHAT COMMAND... repeats a command until it succeeds, and shows its last output if it never does.
await() {
  local deadline=$((SECONDS + $1)) what=$2 output
  shift 2
  until output=$("$@" 2>&1); do
    ((SECONDS < deadline)) || die "timed out waiting for $what: $output"
    sleep 0.5
  done
}
