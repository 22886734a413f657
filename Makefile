GO ?= go
export CGO_ENABLED = 0

.PHONY: build run test
build: ## Build bin/paraph
	$(GO) build -o bin/paraph ./cmd/paraph

run: build ## Start the demo
	bin/paraph demo

test: ## Run the tests that need only Go
	$(GO) test ./...
