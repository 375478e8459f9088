/** A ready-made tool with which an agent moves between the screens of an app, by its router or by loading a page. */

import { hashPath, route } from "../addresses.ts";
import type { Tool } from "../backend.ts";
import { pageHasDraft } from "../forms/drafts.ts";
import { loadBegun, loadHeld, pageLeft } from "../leaving.ts";
import { carryNow, onCarried } from "../webmcp/carry.ts";
import type { PageTool } from "../webmcp/types.ts";
import { isReadOnly } from "../wire/access.ts";
import { Failure } from "../wire/failures.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { shareOf } from "./host.ts";
import { Servers } from "./index.ts";

export interface Route {
  /** May have parameters, as in `/trips/:id` or `/edit?id=:id`. */
  path: string;
  /** What an agent can do there. */
  description?: string;
  /** The tools that the route brings. With them the answer comes the moment they are there. */
  tools?: string[];
}

export interface NavigationOptions {
  routes: (Route | string)[];
  /** The router's function, or one that loads a page. A promise that it returns is awaited. */
  navigate(path: string): unknown;
  /** Defaults to "navigate". */
  name?: string;
  /** The longest wait for a route's tools, in seconds. Defaults to 3, or to 10 if the route names them. */
  timeout?: number;
}

/** One move, as JSON, because the page that ends it may not be the one that began it. */
type Move = { tool: string; path: string; wanted?: string[]; timeout: number };

/** How long the list must stay the same before a route that does not name its tools counts as loaded. */
const QUIET = 100;

/** One step of a path, and none that a URL parser would read as going up. */
const SEGMENT = String.raw`(?!(\.|%2[eE])+(/|$))[^/\\?#\t\r\n]+`;

/** One value of a query, which can add no other. */
const VALUE = String.raw`[^&;#\t\r\n]+`;

function pattern(path: string): string {
  const escaped = path.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  return `^${escaped.replace(/:\w+/g, (_, at) => (escaped.slice(0, at).includes("?") ? VALUE : SEGMENT))}$`;
}

/** Whether the page is at a router's path: behind a `#`, or in the address, perhaps after the app's base. */
function isAt(path: string): boolean {
  const { pathname, hash } = new URL(path, location.href);
  const here = hashPath(location.hash);
  if (here) return here === (hashPath(hash) ?? pathname);
  return location.pathname.endsWith(pathname);
}

const listed = async (except: string): Promise<Tool[]> =>
  (await Servers.current?.tools())?.filter((tool) => tool.name !== except) ?? [];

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
      const move: Move = { tool: name, path, wanted: target.tools, timeout: timeout ?? (target.tools ? 10 : 3) };
      const before = isAt(path) ? undefined : (await listed(name)).map((tool) => tool.name);
      if (pageHasDraft())
        throw new Failure("busy", "The user has typed something on this screen that leaving it would lose.", {
          advice: "Ask them to save or clear it.",
        });
      const from = location.href;
      const done = new AbortController();
      const text = JSON.stringify({ path, note: "The page began to load it. List the tools to see those there." });
      const stayed = async () => {
        await navigate(path);
        // A load may be announced only in a later task.
        if (location.href === from) await new Promise((resolve) => setTimeout(resolve, QUIET));
        return arrival(move, signal, before);
      };
      try {
        const fallback = { content: [{ type: "text", text }] };
        const leaving = Promise.race([loadHeld, loadBegun, pageLeft].map((sign) => sign(done.signal)));
        return await Promise.race([leaving.then(() => carryNow("navigate", move, fallback, signal)), stayed()]);
      } finally {
        done.abort();
      }
    },
  };
}

onCarried("navigate", (move, { signal }) => arrival(move as Move, signal, []));

/** Where the page is, with its tools, once those of the move's route are there: any but those that it had `before`. */
async function arrival({ tool, path, wanted, timeout }: Move, signal: AbortSignal, before?: string[]): Promise<Json> {
  const deadline = Date.now() + 1000 * timeout;
  const servers = Servers.current;
  const readOnly = shareOf.get(signal)?.access === "read";
  let changed = Date.now();
  let changes = 0;
  let wake = () => {};
  const onChange = () => {
    changed = Date.now();
    changes++;
    wake();
  };
  servers?.addEventListener("change", onChange);
  try {
    for (;;) {
      const seen = changes;
      const all = await listed(tool);
      const absent = wanted?.filter((name) => !all.some((found) => found.name === name));
      const arrived = !before || all.some(({ name }) => !before.includes(name));
      const late = Date.now() > deadline || signal.aborted;
      const tools = readOnly ? all.filter(isReadOnly) : all;
      // The path is told as the agent may pass it again, unless the app went elsewhere.
      const here = isAt(path) ? path : (hashPath(route().replace(/^[^#]*/, "")) ?? route());
      if (absent ? !absent.length : late || (arrived && Date.now() - changed >= QUIET)) return { path: here, tools };
      if (late) {
        const names = tools.map(({ name }) => name).join(", ");
        throw Error(`The page is at ${here}, and ${readOnly ? "its tools" : absent} did not appear. It has: ${names}.`);
      }
      if (seen === changes)
        await new Promise<void>((resolve) => {
          wake = resolve;
          setTimeout(resolve, QUIET);
        });
    }
  } finally {
    servers?.removeEventListener("change", onChange);
  }
}
