version: "2"

run:
  build-tags: [e2e]
  timeout: 20m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting

  settings:
    # A package imports only from its own layer or a lower one. From the top:
    #   cmd
    #   pkg/reconciler, pkg/admission, pkg/cli, which alone talk to Kubernetes
    #   pkg/engine, pkg/sim
    #   the rest of pkg, with pkg/admission/boost
    #   pkg/scaler, pkg/relay/attachment, which are pure
    # The server in pkg/relay stands alone.
    depguard:
      rules:
        product:
          files: ["**/cmd/**/*.go", "**/pkg/**/*.go"]
          deny:
            - {pkg: github.com/headroom-autoscaler/headroom/cmd, desc: nothing imports a program}
            - {pkg: github.com/headroom-autoscaler/headroom/hack, desc: the product does not depend on its tools}
        no-test-helpers:
          files: ["**/cmd/**/*.go", "**/pkg/**/*.go", "!$test"]
          deny:
            - {pkg: github.com/headroom-autoscaler/headroom/test, desc: the product does not depend on its tests}
        below-entry-points:
          files: ["**/pkg/**/*.go", "!**/pkg/{reconciler,cli}/**", "!**/pkg/admission/*.go"]
          deny:
            - {pkg: github.com/headroom-autoscaler/headroom/pkg/reconciler, desc: it is in a higher layer}
            - {pkg: github.com/headroom-autoscaler/headroom/pkg/admission$, desc: it is in a higher layer}
            - {pkg: github.com/headroom-autoscaler/headroom/pkg/cli$, desc: it is in a higher layer}
            - {pkg: github.com/headroom-autoscaler/headroom/pkg/cli/, desc: it is in a higher layer}
        no-api-client:
          files: ["**/pkg/**/*.go", "!**/pkg/{reconciler,cli,client}/**", "!**/pkg/admission/*.go"]
          deny:
            - {pkg: k8s.io/client-go/kubernetes, desc: only the entry points talk to Kubernetes}
            - {pkg: k8s.io/client-go/dynamic, desc: only the entry points talk to Kubernetes}
            - {pkg: k8s.io/client-go/rest, desc: only the entry points talk to Kubernetes}
            - {pkg: knative.dev/serving/pkg/client, desc: only the entry points talk to Kubernetes}
            - {pkg: github.com/headroom-autoscaler/headroom/pkg/client, desc: only the entry points talk to Kubernetes}
        below-engine:
          files: ["**/pkg/**/*.go", "!**/pkg/{reconciler,cli,engine,sim}/**", "!**/pkg/admission/*.go"]
          deny:
            - {pkg: github.com/headroom-autoscaler/headroom/pkg/sim, desc: it is in a higher layer}
            - {pkg: github.com/headroom-autoscaler/headroom/pkg/engine, desc: it is in a higher layer}
        pure:
          list-mode: strict
          files: ["**/pkg/scaler/**", "**/pkg/relay/attachment/**", "!$test"]
          allow:
            - github.com/headroom-autoscaler/headroom/pkg/scaler
            - github.com/robfig/cron/v3
            - cmp
            - container
            - errors
            - fmt
            - iter
            - maps
            - math$
            - math/big
            - math/bits
            - regexp
            - slices
            - sort
            - strconv
            - strings
            - time
            - unicode
        relay:
          list-mode: lax
          files: ["**/pkg/relay/*.go", "!$test"]
          deny:
            - {pkg: github.com/headroom-autoscaler/headroom, desc: the relay stands alone}
            - {pkg: k8s.io, desc: the relay has no access to the API server}
            - {pkg: knative.dev, desc: the relay stays tiny}

    # This applies to the pure packages alone: see the exclusions.
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: a pure package takes the time as an argument
        - pattern: ^(fmt\.(Print|Scan).*|print|println)$
          msg: a pure package does no I/O

    gocognit:
      min-complexity: 30
    staticcheck:
      checks: [all, -ST1000, -ST1003, -QF1008]
    usetesting:
      context-background: false # t.Context ends before the cleanups run.

  exclusions:
    generated: strict
    presets: [comments, std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^pkg/(scaler|relay/attachment)/
      - linters: [forbidigo, gocognit]
        path: _test\.go$
      - linters: [staticcheck]
        text: "SA1019: .*Endpoint(s|Subset|Address|Port)? is deprecated" # Serving still publishes Endpoints.
