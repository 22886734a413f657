// Package schemas holds Paraph's contracts: the JSON Schemas of its events and files, OpenAPI and AsyncAPI.
// `make generate` writes them from the code.
package schemas

import "embed"

// OpenAPI is the name of the HTTP API's description in Files.
const OpenAPI = "openapi.json"

// Files has every contract.
//
//go:embed *.json
var Files embed.FS
