package cli

type doorsCommands struct {
	MCP   mcpCmd   `cmd:"" name:"mcp" group:"Agents" help:"Serve Paraph's tools to an MCP client on standard input and output."`
	Tools toolsCmd `cmd:"" group:"Policy" help:"List the MCP tools behind the policy's kinds, or show how one changed."`
}
