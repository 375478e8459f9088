/** The portal's own tools, as the shell defines them, and the server that lists them. */

import type { Tool } from "../backend.ts";
import { say } from "../badge/words.ts";
import { SHARE_KEY } from "../gate/conversation.ts";
import type { ServerTransport } from "../servers/connection.ts";
import { refusal } from "../servers/host.ts";
import { type Json, METHOD_NOT_FOUND, object } from "../wire/jsonrpc.ts";
import type { App } from "./apps.ts";

const introduction = () => ({
  serverInfo: { name: "pagewire", title: document.title || "Pagewire portal", version: "1" },
  instructions:
    "These are the user's web apps, logged in as the user. Start with list_apps, then open_app. " +
    "If an app's tools do not appear, use call_tool.",
});
export const READ_ONLY = { annotations: { readOnlyHint: true } };

function tool(name: string, description: string, types: Json, required: string[], reads: boolean): Tool {
  const properties = Object.fromEntries(Object.entries(types).map(([key, type]) => [key, { type }]));
  const inputSchema = { type: "object", properties, ...(required[0] && { required }) };
  return { name, description, inputSchema, ...(reads && READ_ONLY) };
}

/** In a read-only share `open_app` and `call_tool` reach only what reads, and are marked so. */
export function definitions(readOnly: boolean): Tool[] {
  const app = { app: "string" };
  return [
    tool("list_apps", "List the user's web apps and open tabs.", {}, [], true),
    tool("open_app", "Open an app by name or URL. Returns its tools.", app, ["app"], readOnly),
    tool("close_app", "Close an app's tab.", app, ["app"], false),
    tool("list_tools", "List the tools of open apps.", app, [], true),
    tool("call_tool", "Call an app's tool.", { name: "string", arguments: "object" }, ["name"], readOnly),
  ];
}

export const OWN = new Map(definitions(false).map((own) => [own.name, own]));

/** The access level of the share that a request came through. The portal's own reader has none. */
export const accessOf = (params?: Json): unknown => object(object(params?._meta)[SHARE_KEY]).access;

/** What the badge shows before anything is shared. It must say that a share reaches the closed apps too. */
function forPeople(apps: App[]): Json[] {
  const names = apps.map(({ name }) => name).join(say(", ", "、"));
  return [
    {
      ...OWN.get("open_app"),
      ...READ_ONLY,
      title: say("Open and read your apps", "打开并读取你的应用"),
      description: names,
    },
    {
      ...OWN.get("call_tool"),
      title: say("Make changes in your apps", "在你的应用中进行修改"),
      description: say("With each app's own tools, as you.", "以你的身份，使用各应用自己的工具。"),
    },
  ];
}

/** Only lists. The router runs the calls. */
export function serveDefinitions(transport: ServerTransport, apps: App[]): void {
  transport.bridged = true;
  transport.onmessage = ({ id, method, params }) => {
    if (id === undefined || !method) return;
    const access = accessOf(params);
    const answer = (result: Json) => transport.send({ jsonrpc: "2.0", id, result });
    if (method === "tools/list") answer({ tools: access ? definitions(access === "read") : forPeople(apps) });
    else if (method === "initialize" || method === "server/discover") answer(introduction());
    else transport.send({ jsonrpc: "2.0", id, ...refusal(`Method not found: ${method}`, METHOD_NOT_FOUND) });
  };
}
