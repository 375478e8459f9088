// A page with an official server whose tool asks the user, and notes how its question ended.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";

window.endings = [];

function makeServer() {
  const server = new McpServer({ name: "seats", version: "1" });
  server.registerTool("pick", { annotations: { readOnlyHint: true } }, async ({ signal }) => {
    signal.addEventListener("abort", () => endings.push("cancelled"));
    const requestedSchema = { type: "object", properties: { seat: { type: "string" } } };
    const { content } = await server.server.elicitInput({ message: "Which seat?", requestedSchema });
    return { content: [{ type: "text", text: `${content.seat} ${"😀".slice(0, 1)}` }] };
  });
  return server;
}

Pagewire.connect({ server: makeServer });
