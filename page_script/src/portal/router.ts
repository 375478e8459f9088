/** Takes each request that names an app to its frame, and tells the gate what a call would run there. */

import { PORTAL_KEY, type Preview, type Target, type Tool } from "../backend.ts";
import { isListed, namesOf } from "../gate/rules.ts";
import type { Router } from "../servers/catalog.ts";
import type { HostRequest } from "../servers/host.ts";
import type { Access } from "../wire/access.ts";
import { type Code, Failure } from "../wire/failures.ts";
import { INVALID_PARAMS, isObject, type Json, object, type Reply } from "../wire/jsonrpc.ts";
import { wrappedNames } from "../wire/policy.ts";
import { SUFFIX, ticketOf } from "../wire/tickets.ts";
import type { PortalHost } from "./api.ts";
import type { App } from "./apps.ts";
import { splitState } from "./connection.ts";
import { accessOf, OWN } from "./definitions.ts";
import { failureOf } from "./diagnosis.ts";
import { outerUri, splitUri } from "./names.ts";
import { ANSWER_TIMEOUT } from "./page.ts";
import type { FrameSource } from "./source.ts";
import type { Tabs } from "./tabs.ts";
import { OwnTools, tabOf, unwrap } from "./tools.ts";

const MAX_TICKETS = 100;

/** Resolves once the gate lets a call that has waited go on. Rejects with a `Failure` if the call has ended. */
function permit({ host, request, signal }: HostRequest): Promise<void> {
  return new Promise((resolve, reject) => {
    const cancel = () => reject(new Failure("cancelled", "The call was cancelled."));
    if (signal.aborted) return cancel();
    signal.addEventListener("abort", cancel);
    if (request && host.whenStartable)
      host.whenStartable(request, (refusal) => (refusal ? reject(refusal) : resolve()));
    else resolve();
  });
}

/** A tool's present definition. With `input`, also what it would send. Rejects with a `Failure`. */
async function lookUp({ app, page }: FrameSource, name: string, ...input: Json[]): Promise<Tool> {
  const answer = await page.ask("ask", name, ...input);
  if (isObject(answer)) return answer as Tool;
  if (!Array.isArray(answer)) throw new Failure("no_tool", `${app.id}: ${answer}`);
  const [reason, code = "invalid", advice] = answer as [string, Code?, string?];
  throw new Failure(code, `${reason}`, { advice: advice || undefined });
}

/** The names of what a portal in the frame would run. Rejects with a `Failure` if that portal cannot say. */
async function reachedBy(source: FrameSource, name: string, input: Json): Promise<unknown[]> {
  const names: unknown[] = [];
  let reached = name;
  let tool: Tool | undefined;
  for (const inner of wrappedNames(name, input)) {
    tool ??= await lookUp(source, name);
    if (!object(tool._meta)[PORTAL_KEY]) break;
    reached = reached.replace(/call_tool$/, "") + inner;
    tool = await lookUp(source, reached);
    names.push(...namesOf(source.outerNamed(tool)));
  }
  return names;
}

export class PortalRouter implements Router {
  readonly #tabs: Tabs;
  readonly #host: PortalHost;
  readonly #signal: AbortSignal;
  readonly #own: OwnTools;
  /** The tool behind each call of `call_tool` that the next page is to answer. */
  readonly #tickets = new Map<unknown, string>();

  constructor(tabs: Tabs, host: PortalHost, signal: AbortSignal) {
    this.#tabs = tabs;
    this.#host = host;
    this.#signal = signal;
    this.#own = new OwnTools(tabs, host);
  }

  async #adopted<Value>(work: () => Promise<Value>): Promise<Value> {
    try {
      return await work();
    } catch (thrown) {
      throw thrown instanceof Failure ? this.#host.adopt(thrown) : thrown;
    }
  }

  #appOf(name: unknown): App | undefined {
    return this.#tabs.apps.find(({ id }) => `${name}`.startsWith(`${id}__`));
  }

  /** Throws a `Failure` if the app's page may not be used now. */
  #sourceOf(app: App): FrameSource {
    const tab = tabOf(this.#tabs, app);
    if (!tab.source) throw failureOf(app, tab.diagnosis);
    return tab.source;
  }

  async #loaded(app: App): Promise<FrameSource> {
    await tabOf(this.#tabs, app).settled();
    return this.#sourceOf(app);
  }

  /** The app, the tool and the arguments that a call comes to. Undefined if it is for the portal's own page. */
  #resolve(name: string, input: Json): [App, string, Json] | undefined {
    const carried = name === `call_tool${SUFFIX}` && this.#tickets.get(input.ticket);
    const [tool, given] = name === "call_tool" ? unwrap(input) : [carried ? carried + SUFFIX : name, input];
    const app = this.#appOf(tool);
    if (app) return [app, tool, given];
    if (name !== "call_tool") return;
    const advice = "The names of apps' tools have the form app__name, as list_tools gives them.";
    throw new Failure("no_tool", `There is no "${tool.slice(0, 100)}".`, { advice });
  }

  target(name: string, fresh: boolean, input?: Json): Promise<Target | undefined> {
    return this.#adopted(async () => {
      if (this.#signal.aborted) return;
      const own = OWN.get(name);
      if (own && (name !== "call_tool" || !input)) return this.#own.target(own, input);
      const [app, outer = "", given = {}] = this.#resolve(name, input ?? {}) ?? [];
      if (!app) return;
      const source = await this.#loaded(app);
      const inner = source.innerName(outer);
      const tool = (!fresh && source.page.tools?.get(inner)) || (await lookUp(source, inner));
      let inspection: Promise<Tool> | undefined;
      const inspect = (values: Json) => (inspection ??= this.#adopted(() => lookUp(source, inner, values)));
      return {
        tool: { ...source.outerNamed(tool), name: outer },
        aliases: await reachedBy(source, inner, given),
        origin: app.origin,
        frame: [app.origin, source.page.signedIn],
        terms: `${app.key} ${source.epoch}`,
        arguments: name === "call_tool" ? given : undefined,
        verify: () => {
          if (!source.ended) return;
          throw this.#host.adopt(new Failure("unavailable", `${app.id}: ${source.ended}`, { advice: "Try again." }));
        },
        preview: async (values) => ((await inspect(values))["pagewire/preview"] ?? undefined) as Preview | undefined,
        inFrame: async () => ({
          app: app.name,
          user: source.page.signedIn,
          unlisted: object((await inspect(given))["pagewire/unlisted"]),
        }),
      };
    });
  }

  handle(call: HostRequest, method: string, params: Json): Promise<Reply | undefined> {
    return this.#adopted(async () => {
      if (this.#signal.aborted) return;
      if (method === "tools/call") return this.#call(call, params);
      if (method.endsWith("/list")) return void (await this.#listable());
      try {
        return await this.#read(call, method, params);
      } catch (thrown) {
        if (!(thrown instanceof Failure)) throw thrown;
        throw new Failure(thrown.code, thrown.reason, { ...thrown, rpcCode: INVALID_PARAMS });
      }
    });
  }

  abandon(requestState: unknown): void {
    const [page, state = ""] = splitState(requestState);
    for (const { source } of this.#tabs.all) if (source?.page.id === page) source?.abandon(state);
  }

  /** A list waits a little for the pages that are loading, or a host would lose their tools at each navigation. */
  async #listable(): Promise<void> {
    const loading = this.#tabs.all.filter(({ diagnosis }) => diagnosis.cause === "loading");
    if (!loading.length) return;
    const late = new Promise((resolve) => setTimeout(resolve, ANSWER_TIMEOUT));
    await Promise.race([Promise.all(loading.map((tab) => tab.settled())), late]);
  }

  async #call(call: HostRequest, params: Json): Promise<Reply | undefined> {
    const [name, input] = [`${params.name}`, object(params.arguments)];
    if (OWN.has(name) && name !== "call_tool") {
      const visible = (tool: Tool) => isListed(this.#host.session.policy, accessOf(params) as Access, tool);
      const value = await this.#own.run(name, input, visible, () => permit(call));
      return { result: { content: [{ type: "text", text: this.#host.stringify(value) }] } };
    }
    const [app, tool = "", given] = this.#resolve(name, input) ?? [];
    if (!app) return;
    // The gate has waited for the page and judged its tool. A call must not wait on for another page.
    const source = this.#sourceOf(app);
    const { diagnosis } = tabOf(this.#tabs, app);
    if (diagnosis.cause !== "ready" && !tool.endsWith(SUFFIX)) throw failureOf(app, diagnosis);
    const reply = await this.#forward(source, call, "tools/call", { ...params, name: tool, arguments: given });
    const ticket = name.startsWith("call_tool") && ticketOf({ jsonrpc: "2.0", ...reply });
    if (ticket) this.#tickets.set(ticket, tool.replace(SUFFIX, ""));
    if (this.#tickets.size > MAX_TICKETS) this.#tickets.delete(this.#tickets.keys().next().value);
    return reply;
  }

  async #read(call: HostRequest, method: string, params: Json): Promise<Reply | undefined> {
    if (!/^(prompts\/get|resources\/read|completion\/complete)$/.test(method)) return;
    const named = method === "completion/complete" ? object(params.ref) : params;
    const uri = method === "resources/read" ? await this.#fullUri(`${params.uri}`) : named.uri;
    const app = uri ? this.#tabs.apps.find(({ id }) => id === splitUri(uri)[0]) : this.#appOf(named.name);
    if (!app) return;
    const source = await this.#loaded(app);
    // Only the list says what a shortened name stands for.
    if (!uri) await source.index("prompts/list");
    return this.#forward(source, call, method, method === "resources/read" ? { ...params, uri } : params);
  }

  /** A page's own URI, as in a tool's text, will do where only one app lists it. */
  async #fullUri(uri: string): Promise<string> {
    if (splitUri(uri)[0]) return uri;
    const found = await Promise.all(
      this.#tabs.all.map(async ({ app, source }) => {
        const outer = outerUri(app.id, uri);
        return (await source?.index("resources/list"))?.has(outer) ? [outer] : [];
      }),
    );
    const choices = found.flat();
    if (choices.length < 2) return choices[0] ?? uri;
    const advice = `Read ${choices.join(" or ")}.`;
    throw new Failure("invalid", `${uri.slice(0, 200)} does not name one app's resource.`, { advice });
  }

  #forward(source: FrameSource, call: HostRequest, method: string, params: Json): Promise<Reply> {
    if (params.requestState != null && splitState(params.requestState)[0] !== source.page.id)
      throw new Failure("lost", "The page that began this call has gone.", { fate: "unknown" });
    return source.request(call, method, params, () => permit(call));
  }
}
