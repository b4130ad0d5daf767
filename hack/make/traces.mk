BENCH_FLAGS ?=
# With no TRACE, replay plays a generated one.
TRACE ?=
REPLAY_CUT ?= -for 4m
REPLAY_FLAGS ?=
REPLAY_TEST := TestReplay
SEEDS ?= 10

.PHONY: bench-traces bench-sweep bench-capacity bench-latency bench-prewarm replay replay-cpu

bench-traces: ## Simulate Headroom and the KPA on the traces in TRACES=dir, and on generated ones.
	@go run ./test/traces -traces '$(TRACES)' $(BENCH_FLAGS)

bench-sweep: ## Simulate both on generated events of many kinds, and list Headroom's losses.
	@go run ./test/traces -sweep $(SEEDS) $(BENCH_FLAGS)

bench-capacity: ## Simulate both on apps that slow as they fill, and on ones that no pod can help.
	@go run ./test/traces -capacity $(SEEDS) $(BENCH_FLAGS)

bench-latency: ## Set target-latency beside a KPA that is tuned in hindsight.
	@go run ./test/traces -latency 2 -runs 100 $(BENCH_FLAGS)

bench-prewarm: ## Simulate timers, rushes and traffic with no pattern, and the calls in FUNCTIONS=file, with and without prewarm.
	@go run ./test/traces -prewarm $(SEEDS) -functions '$(FUNCTIONS)' $(BENCH_FLAGS)

replay: modules ## Replay a part of TRACE=file on the local cluster under both classes, beside its simulation.
	go build -o bin/kn-headroom ./cmd/kn-headroom
	$(IN_CLUSTER) go test -tags e2e -count=1 -v -timeout 30m -run $(REPLAY_TEST) ./test/replay \
		-cli '$(CURDIR)/bin/kn-headroom' -requests '$(abspath $(TRACE))' $(REPLAY_CUT) $(REPLAY_FLAGS)

replay-cpu: ## The same for a steady load on a CPU-bound app, which slows as it fills.
	@$(MAKE) replay REPLAY_TEST=TestCPUBound
