/** The page's tools and attached servers as one server. Of two that have one name, the earlier keeps it. */

import { route } from "../addresses.ts";
import { SEAL_KEY, type Target, type Tool } from "../backend.ts";
import { soundResult } from "../schemas/results.ts";
import { type CheckedTool, checked } from "../schemas/tools.ts";
import { isFormTool } from "../webmcp/forms.ts";
import type { RegisteredTools } from "../webmcp/listing.ts";
import { permits } from "../webmcp/permits.ts";
import { run } from "../webmcp/tools.ts";
import { asAppError, Failure } from "../wire/failures.ts";
import { INVALID_PARAMS, type Json, METHOD_NOT_FOUND, object, type Reply } from "../wire/jsonrpc.ts";
import { merge } from "./connection.ts";
import { checkLogin, type Engine } from "./engine.ts";
import { type Host, type HostRequest, refusal } from "./host.ts";
import { LISTS, type Source } from "./source.ts";

/** The methods that act as the user. */
const ACTS = /^(tools\/call|resources\/read|prompts\/get)$/;
const TOOLS = "tools/list";
const served = (tools: Json[]): Tool[] => tools.flatMap((tool) => checked(tool).definition ?? []);
export const NOT_FOUND = [-32002, INVALID_PARAMS];

/** A portal's say in which server gets a request. Undefined leaves the request to the catalog. */
export interface Router {
  handle(call: HostRequest, method: string, params: Json): Promise<Reply | undefined>;
  target(name: string, fresh: boolean, input?: Json): Promise<Target | undefined>;
  /** A host has given up a call that waited for its input. */
  abandon(requestState: unknown): void;
}

/** Knows which source has each name, and takes each request there. */
export class Catalog {
  sources: Source[] = [];
  /** Requests wait for a portal that is starting, since hosts know its tools from before a reload. */
  router?: Promise<Router | undefined>;
  readonly #page: RegisteredTools;
  readonly #engine: Engine;
  /** Where the page was when a host last saw each tool, to explain one that has gone. */
  readonly #listed = new Map<string, string>();
  #reported = new Set<string>();

  constructor(page: RegisteredTools, engine: Engine) {
    this.#page = page;
    this.#engine = engine;
  }

  /** Takes in changes that the page does not announce, to one tool or to all. */
  refresh(name?: string): void {
    this.#page.refresh(name);
  }

  /** What `initialize` and `server/discover` have in common. */
  async describe(host: Host): Promise<{ serverInfo: unknown; capabilities: Json; instructions?: string } & Json> {
    const replies = await Promise.all(this.sources.map(async (source) => (await source.connect(host)).introduce(host)));
    const results = replies.map(({ result }) => object(result));
    const changing = { listChanged: true };
    // A host learns capabilities once, and a route that comes later may bring any of these.
    const ours = {
      tools: changing,
      prompts: changing,
      resources: { ...changing, subscribe: true },
      logging: {},
      completions: {},
    };
    const [first] = results;
    return {
      ...first,
      serverInfo: first?.serverInfo ?? { name: location.host || "page", title: document.title, version: "1" },
      capabilities: results.map((result) => result.capabilities).reduce<Json>(merge, ours),
      instructions: results.flatMap((result) => result.instructions ?? []).join("\n\n") || undefined,
    };
  }

  /** Every item of a list by name, with the server that has it. `clash` hears of each name that two have. */
  async #all(method: string, clash?: (name: string) => void): Promise<Map<string, Json>> {
    const all = new Map<string, Json>();
    if (method === TOOLS) for (const [name, entry] of await this.#page.entries()) all.set(name, entry.definition);
    for (const index of await Promise.all(this.sources.map((source) => source.index(method)))) {
      for (const [name, item] of index) {
        if (all.has(name)) clash?.(name);
        else all.set(name, item);
      }
    }
    return all;
  }

  async tools(): Promise<Tool[]> {
    return served([...(await this.#all(TOOLS)).values()]);
  }

  /** Rejects with a `Failure` if there is no such tool. */
  async tool(name: string): Promise<CheckedTool> {
    const tool = (await this.#page.entries()).get(name)?.definition ?? (await this.#owner(TOOLS, name))?.[1];
    if (!tool) throw await this.#missing(name);
    return this.#usable(tool);
  }

  #usable(written: Json): CheckedTool {
    const tool = checked(written);
    if (!tool.definition) throw new Failure("no_tool", `The page has a fault: ${tool.problems.at(-1)}`);
    return tool;
  }

  async #owner(method: string, name: unknown, host?: Host): Promise<[Source, Json] | undefined> {
    // A server may change its list without saying so, and a host's own instance may have more than the others.
    for (let attempt = 0; attempt < (host ? 3 : 2); attempt++) {
      for (const source of this.sources) {
        if (attempt === 1) source.forget();
        const item = (await (attempt < 2 ? source.index(method) : source.read(method, host as Host))).get(
          name as string,
        );
        if (item) return [source, item];
      }
    }
  }

  /** Tells the page's developer, once each, of names that clash or that hosts reject, and of faulty schemas. */
  async audit(): Promise<void> {
    const problems = new Map<string, (text: string) => void>();
    for (const [method, [items]] of Object.entries(LISTS)) {
      if (method !== TOOLS && this.sources.length < 2) break;
      const all = await this.#all(method, (name) =>
        problems.set(`two of the page's ${items} are named "${name}". Only the first is served.`, (text) =>
          reportError(Error(text)),
        ),
      );
      for (const [name, tool] of method === TOOLS ? all : []) {
        for (const problem of checked(tool).problems) problems.set(problem, console.warn);
        if (!/^[\w-]{1,64}$/.test(name))
          problems.set(`some hosts reject the tool name "${name}". Keep to [a-zA-Z0-9_-]{1,64}.`, console.warn);
      }
    }
    for (const [text, report] of problems) if (!this.#reported.has(text)) report(`Pagewire: ${text}`);
    this.#reported = new Set(problems.keys());
  }

  async handle(call: HostRequest, method: string, params: Json): Promise<Reply> {
    if (ACTS.test(method)) {
      checkLogin();
      const confirming = this.#confirm(call, method === "tools/call" ? `${params.name}` : "");
      if (confirming) await confirming;
    }
    const routed = this.router && (await (await this.router)?.handle(call, method, params));
    if (routed) return routed;
    if (method === "tools/call") return this.#call(call, params);
    return Object.hasOwn(LISTS, method) ? this.#list(call, method, params) : this.#forward(call, method, params);
  }

  /** Checks who is signed in, which the engine's tools do themselves. It waits for an engine that is starting. */
  #confirm(call: HostRequest, tool: string): Promise<void> | undefined {
    const entries = this.#page.entries();
    if (entries instanceof Promise) return entries.then(() => this.#confirm(call, tool));
    if (!entries.get(tool)?.waits) return this.#engine.confirm(call.signal);
  }

  async #call(call: HostRequest, params: Json): Promise<Reply> {
    const name = params.name as string;
    const entry = (await this.#page.entries()).get(name);
    if (entry) {
      const tool = this.#usable(entry.definition);
      const { request, host } = call;
      if (request && (entry.waits || isFormTool(name)))
        permits.set(call.signal, host.whenStartable?.bind(null, request));
      const seal = entry.preview && (object(params._meta)[SEAL_KEY] as string | undefined);
      const result = await run(entry, tool.argumentsOf(params.arguments ?? {}), call.signal, seal);
      return asAppError({ result: soundResult(result, tool) });
    }
    const [source, written] = (await this.#owner(TOOLS, name, call.host)) ?? [];
    if (!source || !written) throw await this.#missing(name);
    const tool = this.#usable(written);
    const input = params.arguments ? tool.argumentsOf(params.arguments, true) : undefined;
    const reply = await source.request(call, "tools/call", { ...params, ...(input && { arguments: input }) });
    return reply.error ? reply : { result: soundResult(object(reply.result), tool) };
  }

  async #missing(name: string): Promise<Failure> {
    const was = this.#listed.get(name);
    const names = (await this.tools()).map((tool) => tool.name);
    return new Failure(
      "no_tool",
      `${was ? `The page withdrew the tool "${name}", which it had at ${was}` : `The page has no tool "${name}"`}. ` +
        `It is now at ${route()}, with these tools: ${names.slice(0, 100).join(", ") || "none"}.`,
    );
  }

  /** One page of a list: every server's items up to the first that has more. The cursor names that server. */
  async #list(call: HostRequest, method: string, { cursor, ...params }: Json): Promise<Reply> {
    const [items, key] = LISTS[method] as [string, string];
    const [, start = 0, inner] = /^(\d+):(.*)/s.exec(cursor as string) ?? [];
    if (cursor && !this.sources.some((source) => source.id === +start))
      return refusal("The cursor is unknown, or the list has changed. List again from the start.", INVALID_PARAMS);
    if (method === TOOLS) this.refresh();
    const page = method === TOOLS ? await this.#page.entries() : undefined;
    const taken = new Set<unknown>(page?.keys());
    const found: Json[] = page && !cursor ? [...page.values()].map((entry) => entry.definition) : [];
    let result: Json = {};
    const { sources } = this;
    const ask = (source: Source) =>
      source.request(call, method, source.id === +start ? { ...params, cursor: inner } : params);
    // What the gate judges must be no older than what a host has seen.
    if (!cursor) for (const source of sources) source.forget();
    // All at once, since each may be a frame that is slow to answer.
    const first = cursor ? [] : sources.map(ask);
    for (const [at, source] of sources.entries()) {
      if (source.id < +start) {
        for (const name of (await source.index(method)).keys()) taken.add(name);
        continue;
      }
      const reply = await (first[at] ?? ask(source));
      // One broken server must not hide the others.
      if (reply.error && reply.error.code !== METHOD_NOT_FOUND && (cursor || (!found.length && !this.sources[1])))
        return reply;
      result = { ...result, ...reply.result };
      for (const item of (reply.result?.[items] ?? []) as Json[]) {
        if (!taken.has(item[key])) found.push(item);
        taken.add(item[key]);
      }
      if (result.nextCursor) {
        result.nextCursor = `${source.id}:${result.nextCursor}`;
        break;
      }
    }
    if (page) {
      if (this.#listed.size > 10_000) this.#listed.clear();
      const here = route();
      for (const tool of found) this.#listed.set(tool.name as string, here);
    }
    return { result: { ...result, [items]: page ? served(found) : found } };
  }

  /** Asks the server that lists the thing, or else each in turn until one knows it. */
  async #forward(call: HostRequest, method: string, params: Json): Promise<Reply> {
    const ref = object(params.ref);
    const known: Record<string, [list: string, name: unknown]> = {
      "prompts/get": ["prompts/list", params.name],
      "resources/read": ["resources/list", params.uri],
      "completion/complete": ref.uri ? ["resources/templates/list", ref.uri] : ["prompts/list", ref.name],
    };
    const [list, name] = Object.hasOwn(known, method) ? (known[method] as [string, unknown]) : [];
    let { sources } = this;
    if (list && sources[1]) {
      for (const source of sources) {
        if (!(await source.index(list)).has(name as string)) continue;
        sources = [source];
        break;
      }
    }
    let answer: Reply | undefined;
    for (const source of sources) {
      const reply = await source.request(call, method, params);
      const code = reply.error?.code as number;
      if (code === METHOD_NOT_FOUND) continue;
      if (!list || !NOT_FOUND.includes(code)) return reply;
      answer ??= reply;
    }
    if (answer) return answer;
    if (method === "completion/complete") return { result: { completion: { values: [] } } };
    return list
      ? refusal(`Not found on this page: ${name}`, INVALID_PARAMS)
      : refusal(`Method not found: ${method}`, METHOD_NOT_FOUND);
  }
}
