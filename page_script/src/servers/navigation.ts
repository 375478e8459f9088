/** A ready-made tool with which an agent moves between the routes of a single-page app. */

import type { Tool } from "../backend.ts";
import type { PageTool } from "../webmcp/types.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { route } from "./catalog.ts";
import { Servers } from "./index.ts";

export interface Route {
  /** May have parameters, as in `/trips/:id`. */
  path: string;
  /** What an agent can do there. */
  description?: string;
  /** The tools that the route brings. With them the answer comes the moment they are there. */
  tools?: string[];
}

export interface NavigationOptions {
  routes: (Route | string)[];
  /** The router's function. A promise that it returns is awaited. */
  navigate(path: string): unknown;
  /** Defaults to "navigate". */
  name?: string;
  /** The longest wait for a route's tools, in seconds. Defaults to 3, or to 10 if the route names them. */
  timeout?: number;
}

/** How long the list must stay the same before a route that does not name its tools counts as loaded. */
const QUIET = 100;

/** One step of a path, and none that a URL parser would read as going up. */
const SEGMENT = String.raw`(?!(\.|%2[eE])+(/|$))[^/\\?#\t\r\n]+`;

const pattern = (path: string) => `^${path.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/:\w+/g, SEGMENT)}$`;

export function navigationTool({ routes, navigate, name = "navigate", timeout }: NavigationOptions): PageTool {
  const all = routes.map((entry): Route => (typeof entry === "string" ? { path: entry } : entry));
  const paths = all.map(({ path }) => path);
  const lines = all.map(({ path, description }) => (description ? `${path}: ${description}` : path));
  const shape = paths.some((path) => path.includes(":")) ? { pattern: paths.map(pattern).join("|") } : { enum: paths };
  return {
    name,
    description: `Go to another screen of this app, and get the tools there. Screens:\n${lines.join("\n")}`,
    inputSchema: { type: "object", properties: { path: { type: "string", ...shape } }, required: ["path"] },
    annotations: { readOnlyHint: true },
    async execute(input, { signal }): Promise<Json> {
      const path = input.path as string;
      const target = all.find((entry) => entry.path === path) ?? all.find((entry) => path.match(pattern(entry.path)));
      if (!target) throw Error(`There is no route ${path}.`);
      const servers = Servers.current;
      const list = async (): Promise<Tool[]> => (await servers?.tools())?.filter((tool) => tool.name !== name) ?? [];
      const before = new Set((await list()).map((tool) => tool.name));
      const stays = route().replace(/.*#!?/, "") === path;
      let changed = 0;
      let wake = () => {};
      const onChange = () => {
        changed = Date.now();
        wake();
      };
      servers?.addEventListener("change", onChange);
      try {
        await navigate(path);
        const deadline = Date.now() + 1000 * (timeout ?? (target.tools ? 10 : 3));
        for (;;) {
          const seen = changed;
          const tools = await list();
          const names = tools.map((tool) => tool.name);
          const absent = target.tools?.filter((wanted) => !names.includes(wanted));
          const arrived = stays || names.some((found) => !before.has(found));
          if (absent ? !absent.length : arrived && Date.now() - changed >= QUIET) return { path: route(), tools };
          if (Date.now() > deadline || signal.aborted) {
            if (!absent) return { path: route(), tools };
            throw Error(`The page is at ${route()}, and ${absent} did not appear. It has: ${names.join(", ")}.`);
          }
          if (seen === changed)
            await new Promise<void>((resolve) => {
              wake = resolve;
              setTimeout(resolve, QUIET);
            });
        }
      } finally {
        servers?.removeEventListener("change", onChange);
      }
    },
  };
}
