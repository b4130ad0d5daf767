# shellcheck shell=bash
# The node as the host sees it: its state folder, its first process and the ways into it.

# Only a folder that holds this file is ever deleted.
marker=.headroom-cluster

sudo=()
((EUID == 0)) || sudo=(sudo --preserve-env)

step() { echo "==> $*" >&2; }
as_root() { "${sudo[@]}" "$@"; }

# The pid may be left from before a crash or a reboot, and belong to a stranger by now.
is_running() {
  [[ -s $state/pid ]] && grep -qzxF "$state/node/init" "/proc/$(<"$state/pid")/cmdline" 2>/dev/null
}
is_ready() { is_running && [[ -e $state/ready ]]; }
require_running() { is_running || die "the cluster is not running; start it with: make cluster-up"; }

# The node runs from copies, so that it outlives edits to the checkout that started it.
prepare_state() {
  local tools
  tools=$("$repo/hack/tools" cluster)
  step "Building the cluster's DNS server and policy controller"
  go mod download
  mkdir -p "$state"/{bin,log,pids,stopped}
  touch "$state/$marker" "$state/stopped/traefik"
  ln -s "$tools" "$state/tools"
  cp -r "$repo/test/cluster/node" "$state/node"
  CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o "$state/bin/dns" ./test/cluster/dns
  build_policy_controller
  printf 'nameserver %s\nsearch svc.cluster.local cluster.local\noptions ndots:3\n' "$node_ip" >"$state/resolv.conf"
  { grep -v '^hosts:' /etc/nsswitch.conf || true; echo 'hosts: files dns'; } >"$state/nsswitch.conf"
  (umask 077 && "$state/node/pki" "$state")
}

# enter_module_copy FOLDER copies a folder of test/cluster into the state, with our go.mod. What is built there stays
# out of our dependencies, and yet shares their compiled packages, which are most of it.
enter_module_copy() {
  cp -r "$repo/test/cluster/$1" "$state/$1"
  cp "$repo"/{go.mod,go.sum} "$state/$1"
  cd "$state/$1" || return
}

build_policy_controller() (
  enter_module_copy policies
  quietly go get github.com/cloudnativelabs/kube-router/v2/pkg/controllers/netpol@v2.1.0
  CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o "$state/bin/policies" main.go
)

boot_node() {
  as_root setsid --fork "$state/node/launch" "$state" >"$state/log/node.log" 2>&1 </dev/null
  (await 20 "the node" test -e "$state/pids/apiserver") || die "the node did not start: $(<"$state/log/node.log")"
  await 120 "the API server (see: hack/cluster logs apiserver)" inside kubectl get --raw /readyz
  await 120 "the kubelet (see: hack/cluster logs kubelet)" \
    inside kubectl wait --for=condition=Ready --timeout=5s "node/$node_name"
}

remove_cgroups() {
  local group
  while read -r group; do
    [[ ! -d $group ]] || as_root find "$group" -depth -type d -delete || return
  done <"$state/cgroups"
}

# exec_inside becomes a program in the node's network, with the caller's files, user and processes.
# That network has no way out, so Go must find every module in its cache.
exec_inside() {
  local as_caller=()
  ((EUID == 0)) || as_caller=(setpriv --reuid "$EUID" --regid "$(id -g)" --init-groups)
  # shellcheck disable=SC2016
  exec "${sudo[@]}" nsenter --target "$(<"$state/pid")" --net unshare --mount sh -ec '
    for file in resolv.conf nsswitch.conf; do [ ! -e /etc/$file ] || mount --bind "$0/$file" /etc/$file; done
    exec "$@"' "$state" "${as_caller[@]}" \
    env -u http_proxy -u https_proxy -u HTTP_PROXY -u HTTPS_PROXY \
    HOME="$HOME" PATH="$state/tools:$PATH" KUBECONFIG="$state/kubeconfig" GOPROXY=off \
    KO_DOCKER_REPO="$registry" KO_DEFAULTBASEIMAGE="$registry/base" \
    KO_DEFAULTPLATFORMS="linux/$(go env GOHOSTARCH)" KOCACHE="$state/ko/$(cksum <<<"$repo" | cut -d' ' -f1)" \
    HEADROOM_CLUSTER_DIR="$state" HEADROOM_LOCAL_INGRESS="$node_ip:80" HEADROOM_LOCAL_INGRESS_API="$traefik_api" "$@"
}
inside() { (exec_inside "$@"); }

# in_node runs a program as root among the node's own processes and mounts.
in_node() {
  local pid
  pid=$(<"$state/pid")
  as_root nsenter --target "$pid" --mount --net --pid="/proc/$pid/ns/pid_for_children" sh -c '"$@"' sh "$@"
}
