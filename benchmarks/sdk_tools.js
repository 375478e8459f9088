// The tool `fill` on official servers, for a page that has connected already.
import { McpServer as LegacyServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

function withFill(Server) {
  const server = new Server({ name: "bench", version: "1" });
  const inputSchema = z.object({ mark: z.string(), unit: z.string(), times: z.number() });
  server.registerTool("sdk_fill", { inputSchema }, ({ mark, unit, times }) => ({
    content: [{ type: "text", text: mark + unit.repeat(times) }],
  }));
  return server;
}

window.kinds = {
  "1.x object": { server: withFill(LegacyServer) },
  "2.x factory": { server: () => withFill(McpServer) },
  "2.x through serve": { serve: (transport) => serveStdio(() => withFill(McpServer), { transport }) },
};
