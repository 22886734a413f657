#!/usr/bin/env bash
# SAP's own OData mock server, for the tests of pkg/target under the tag programs.
set -euo pipefail
dir="$PARAPH_TOOLS/sap"
[ -d "$dir/node_modules/@sap-ux/fe-mockserver-core" ] ||
  npm install --prefix "$dir" --no-audit --no-fund --ignore-scripts --loglevel error @sap-ux/fe-mockserver-core@1.7.16
