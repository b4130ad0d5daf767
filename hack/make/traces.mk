BENCH_FLAGS ?=
# With no TRACE, replay plays a generated one.
TRACE ?=
REPLAY_CUT ?= -for 4m
REPLAY_FLAGS ?=

.PHONY: bench-traces replay

bench-traces: ## Simulate Headroom and the KPA on the traces in TRACES=dir, and on generated ones.
	@go run ./pkg/internal/tune/bench -traces '$(TRACES)' $(BENCH_FLAGS)

replay: modules ## Replay a part of TRACE=file on the local cluster under both classes, beside its simulation.
	go build -o bin/kn-headroom ./cmd/kn-headroom
	go run ./pkg/internal/trace/cut -trace '$(TRACE)' $(REPLAY_CUT) > bin/replay.csv
	$(IN_CLUSTER) go test -tags e2e -count=1 -v -timeout 30m ./test/replay \
		-requests '$(CURDIR)/bin/replay.csv' -cli '$(CURDIR)/bin/kn-headroom' $(REPLAY_FLAGS)
