// Calls one tool through Paraph with the official MCP client, and collects the outcome of a call that has to wait.
// Run it with: npx tsx mcp.ts write_file '{"path": "...", "content": "..."}'
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { moving, type Proposal } from "./paraph.js";

const [name, args = "{}"] = process.argv.slice(2);
const client = new Client({ name: "example", version: "1" });
await client.connect(
  new StreamableHTTPClientTransport(new URL("/mcp", process.env.PARAPH_URL ?? "http://127.0.0.1:8480"), {
    requestInit: { headers: { Authorization: `Bearer ${process.env.PARAPH_KEY}` } },
  }),
);
await client.listTools(); // from now on the client checks each result against its tool's output schema

let result = await client.callTool({ name, arguments: JSON.parse(args) });
for (let p; (p = result._meta?.["paraph/proposal"] as Proposal | undefined) && moving(p); ) {
  console.log(p.status, p.url);
  result = await client.callTool({ name: "paraph_status", arguments: { id: p.id } });
}
console.log(JSON.stringify(result.content));
await client.close();
process.exitCode = result.isError ? 1 : 0;
