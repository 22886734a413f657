#!/usr/bin/env bash
# golangci-lint, built with the Go that it will check.
set -euo pipefail
version=2.15.0
if ! "$PARAPH_TOOLS/bin/golangci-lint" version 2>/dev/null | grep -q "version $version "; then
  GOWORK=off GOBIN=$PARAPH_TOOLS/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
fi
