#!/usr/bin/env bash
# The tools that check deploy/ under the tag programs, and those with which the fault tests trace and partition.
set -euo pipefail
if ! command -v ip strace systemd-analyze nginx | wc -l | grep -qx 4; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends iproute2 strace systemd nginx-light
fi
# Debian's builds of these two are older than the files need.
[ -x "$PARAPH_TOOLS/deploy/bin/docker-compose" ] ||
  micromamba create -q -y -p "$PARAPH_TOOLS/deploy" -c conda-forge docker-compose kubernetes-client
mkdir -p "$PARAPH_TOOLS/bin"
ln -sf "$PARAPH_TOOLS/deploy/bin/docker-compose" "$PARAPH_TOOLS/deploy/bin/kubectl" "$PARAPH_TOOLS/bin/"
