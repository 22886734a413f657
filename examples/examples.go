// Package examples embeds the example that `paraph demo` runs.
package examples

import "embed"

// BlockedOrders has the example's YAML files, in the folder blocked-orders.
//
//go:embed blocked-orders/*.yaml
var BlockedOrders embed.FS
