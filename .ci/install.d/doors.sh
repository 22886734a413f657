#!/usr/bin/env bash
# The nats CLI and the packages of the TypeScript examples, for the tests of e2e/doors under the tag programs.
set -euo pipefail
dir="$PARAPH_TOOLS/agents"
manifest=examples/agents/typescript/package.json
if ! cmp -s "$manifest" "$dir/installed.json"; then
  mkdir -p "$dir"
  cp "$manifest" "$dir/"
  npm install --prefix "$dir" --no-audit --no-fund --ignore-scripts --loglevel error
  cp "$manifest" "$dir/installed.json"
fi
[ -x "$PARAPH_TOOLS/bin/nats" ] || GOBIN="$PARAPH_TOOLS/bin" GOWORK=off go install github.com/nats-io/natscli/nats@v0.5.0
