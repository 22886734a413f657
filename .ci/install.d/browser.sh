#!/usr/bin/env bash
# Chromium and axe-core, for the tests under the tag browser.
set -euo pipefail
if ! command -v chromium >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-inter
fi
dir="$PARAPH_TOOLS/axe"
[ -d "$dir/node_modules/axe-core" ] ||
  npm install --prefix "$dir" --no-audit --no-fund --ignore-scripts --loglevel error axe-core@4.14.1
