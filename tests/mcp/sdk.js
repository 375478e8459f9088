/** The official SDKs as globals, for pages that tests write inline. */

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { McpServer as McpServer2 } from "@modelcontextprotocol/server";
import { z } from "zod";

const text = (words) => ({ content: [{ type: "text", text: words }] });

/** A 1.x server with a tool for each handler. */
function serverWith(handlers, Kind = McpServer) {
  const server = new Kind({ name: "inline", version: "1" }, { capabilities: { logging: {} } });
  for (const [name, handler] of Object.entries(handlers))
    server.registerTool(name, {}, async (extra) => text(String(await handler(server, extra))));
  return server;
}

const question = (message) => ({
  message,
  requestedSchema: { type: "object", properties: { name: { type: "string" } } },
});

Object.assign(window, { Server, McpServer, McpServer2, ResourceTemplate, types, z, text, serverWith, question });
