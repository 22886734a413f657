// Paraph is a human-approval gateway for AI agents.
package main

import (
	"os"

	"github.com/paraph/paraph/internal/cli"
)

func main() { os.Exit(cli.Main()) }
