.PHONY: llama

llama: modules ## Scale llama.cpp's server on its own queue gauge, on the local cluster with Headroom installed.
	tools=$$(hack/tools llama) && image=$$($(IN_CLUSTER) go run ./test/images/llama "$$tools") && \
		$(IN_CLUSTER) go test -tags e2e -count=1 -v ./test/llama -e2e.image "$$image"
