// An official server with a resource, a prompt, and a tool that asks its host before it writes.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { ElicitResultSchema } from "@modelcontextprotocol/sdk/types.js";

function makeServer() {
  const server = new McpServer({ name: "trips", version: "1" });
  server.registerResource("policy", "trips://policy", {}, ({ href }) => ({
    contents: [{ uri: href, text: "Economy" }],
  }));
  server.registerPrompt("plan", {}, () => ({
    messages: [{ role: "user", content: { type: "text", text: "Plan it" } }],
  }));
  server.registerTool("confirm", {}, async ({ sendRequest }) => {
    const requestedSchema = { type: "object", properties: { seat: { type: "string" } } };
    // elicitInput would compile the schema with eval, which the page's CSP forbids.
    const request = { method: "elicitation/create", params: { message: "Which seat?", requestedSchema } };
    const { content } = await sendRequest(request, ElicitResultSchema);
    ran.push(content);
    return { content: [{ type: "text", text: "confirmed" }] };
  });
  return server;
}

window.ready = ready.then(() => session.attach(makeServer));
