/** The tools that list, open and close apps. Each returns JSON for the agent, or throws a `Failure`. */

import { Access, refusal } from "../adapters/access.ts";
import { ONCE_KEY, PORTAL_KEY, type Target, type Tool } from "../backend.ts";
import { say } from "../badge/words.ts";
import { attempt } from "../storage.ts";
import { Failure } from "../wire/failures.ts";
import { isObject, type Json, object } from "../wire/jsonrpc.ts";
import type { PortalHost } from "./api.ts";
import { type App, type Destination, destinationOf } from "./apps.ts";
import { OWN, READ_ONLY } from "./definitions.ts";
import { failureOf, statusOf } from "./diagnosis.ts";
import type { Tab } from "./tab.ts";
import type { Tabs } from "./tabs.ts";

/** Whether the share may see a tool. */
export type Visible = (tool: Tool) => boolean;

/** The tool and the arguments that a call of `call_tool` comes to. */
export function unwrap({ name, arguments: given }: Json): [name: string, input: Json] {
  if (typeof name !== "string" || OWN.has(name))
    throw new Failure("invalid", '"name" must be the name of an app\'s tool, as list_tools gives it.');
  if (given != null && !isObject(given)) throw new Failure("invalid", '"arguments" must be a JSON object.');
  return [name, object(given)];
}

/** Throws a `Failure` if the app is not open. */
export function tabOf(tabs: Tabs, app: App): Tab {
  const tab = tabs.of(app);
  if (tab) return tab;
  const open = tabs.all.map((other) => other.app.id).join(", ") || "none";
  throw new Failure("unavailable", `"${app.id}" is not open.`, { advice: `Open it with open_app. Open now: ${open}.` });
}

const toolsOf = (tab: Tab, visible: Visible): Tool[] => tab.source?.tools.filter(visible) ?? [];

/** Throws a `Failure` if leaving the page would lose what the user has typed there. */
async function spareDraft({ app, page }: Tab): Promise<void> {
  if (!page || page.silent || !object(await page.probe("ask")).draft) return;
  throw new Failure("denied", `The user has typed something in "${app.id}" that is not sent yet.`, {
    advice: "Ask them to finish it, or to close the app themselves.",
  });
}

/** Whether it is another page than the app's start. Loading that can do things. */
const isDeep = (destination: Destination): destination is Required<Destination> =>
  !!destination.url && destination.url !== destination.app.url;

/** Whether a frame that is stuck or has gone astray starts again. One where the user may be signing in is left alone. */
function needsLoad({ app, url, page, diagnosis, wasEntered }: Tab): boolean {
  const status = statusOf(diagnosis);
  if (status === "error" || status === "refused" || diagnosis.cause === "outdated") return true;
  return page ? status === "no_tools" && url !== app.url : status !== "loading" && !wasEntered;
}

export class OwnTools {
  readonly #tabs: Tabs;
  readonly #host: PortalHost;

  constructor(tabs: Tabs, host: PortalHost) {
    this.#tabs = tabs;
    this.#host = host;
  }

  #destination({ app }: Json): Destination {
    if (typeof app !== "string" || !app.trim())
      throw new Failure("invalid", '"app" must be the name of an app, as list_apps gives it.');
    const found = destinationOf(this.#tabs.apps, app);
    const kind = isDeep(found) && new Access({ home: found.app.url }, found.app.engine).kindOf(new URL(found.url));
    if (kind === "sign-out") throw refusal(kind);
    if (kind === "excluded")
      throw new Failure("denied", `The portal's set-up keeps agents out of that address of "${found.app.id}".`);
    return found;
  }

  /** Loading an address can do things, so only an app's start page counts as reading. */
  target(tool: Tool, input?: Json): Target {
    const { origin } = location;
    const once = { ...tool, _meta: { [ONCE_KEY]: true } };
    if (tool.annotations) return { tool, origin };
    if (tool.name === "call_tool") return { tool: { ...tool, _meta: { ...once._meta, [PORTAL_KEY]: true } }, origin };
    if (!input) return { tool: once, origin };
    const { app, url } = attempt(() => this.#destination(input)) ?? {};
    const opens = tool.name === "open_app";
    // A call that names no app does nothing but say so.
    if (!app) return { tool: { ...tool, ...READ_ONLY }, origin };
    const user = this.#tabs.of(app)?.source?.page.signedIn;
    const frame: Target["frame"] = [app.origin, user];
    if (opens && !isDeep({ app, url })) return { tool: { ...tool, ...READ_ONLY }, origin, frame };
    const title = opens ? say("Open a page", "打开页面") : say("Close an app", "关闭应用");
    const inputSchema = { properties: { app: { title: say("Address", "地址") } } };
    const termsNow = () => (opens ? `${app.key} ${this.#tabs.epochOf(app)}` : app.key);
    const terms = termsNow();
    return {
      tool: { ...(opens ? once : tool), title, description: undefined, ...(opens && { inputSchema }) },
      origin,
      frame,
      terms,
      arguments: { app: url ?? app.id },
      inFrame: async () => ({ app: app.name, user }),
      verify: () => {
        if (termsNow() !== terms) throw this.#host.adopt(new Failure("unavailable", `${app.id}: The login changed.`));
      },
    };
  }

  /** `permit` is awaited before a step that follows a wait, and rejects if the call has ended meanwhile. */
  async run(name: string, input: Json, visible: Visible, permit: () => Promise<void>): Promise<Json> {
    const tabs = this.#tabs;
    if (name === "list_apps") return { apps: tabs.apps.map((app) => this.#entry(app)) };
    if (name === "list_tools" && !input.app) {
      await Promise.all(tabs.all.map((tab) => tab.settled()));
      return { tools: tabs.all.flatMap((tab) => toolsOf(tab, visible)) };
    }
    const destination = this.#destination(input);
    if (name === "open_app") return this.#open(destination, visible, permit);
    if (name === "close_app" && !tabs.of(destination.app))
      throw new Failure("unavailable", `"${destination.app.id}" is not open.`);
    const tab = tabOf(tabs, destination.app);
    if (name === "list_tools") return this.#describe(tab, visible);
    await spareDraft(tab);
    await permit();
    if (!tab.closed) tabs.close(tab);
    return { closed: tab.app.id };
  }

  #entry(app: App): Json {
    const { id, name, description, url } = app;
    const diagnosis = this.#tabs.of(app)?.diagnosis;
    const note = diagnosis?.cause === "login_changed" ? "The login changed. The user must press Continue." : undefined;
    return { app: id, name, description, url, note, tabs: diagnosis ? [{ tab: id, status: statusOf(diagnosis) }] : [] };
  }

  async #load({ app, url }: Destination, permit: () => Promise<void>): Promise<Tab> {
    const open = this.#tabs.of(app);
    const next = open && ((url && url !== open.url) || needsLoad(open));
    if (next && open.diagnosis.cause !== "outdated") await spareDraft(open);
    else if (open?.page && !next) await open.page.probe(open.source ? "ask" : "who");
    await permit();
    // The page in which the user is at work stays in front.
    const show = !(document.hasFocus() && this.#tabs.shown?.hasKeyboard);
    if (!open || open.closed) return this.#tabs.open({ app, url }, show);
    if (next) open.load(url ?? app.url);
    return this.#tabs.open({ app }, show);
  }

  /** Throws a `Failure` if the app's login is not the one that the shares act as. Only one of its pages can tell. */
  async #checkLogin(app: App, permit: () => Promise<void>): Promise<void> {
    if (!this.#tabs.epochOf(app)) return;
    let tab = this.#tabs.of(app);
    await tab?.settled();
    if (tab?.source) await tab.source.page.probe("ask");
    if (!tab?.source) tab = await this.#load({ app }, permit);
    await tab.settled();
    if (tab.closed) throw new Failure("closed", `${app.id}: The tab was closed.`);
    if (!tab.source) throw failureOf(app, tab.diagnosis);
  }

  async #open(destination: Destination, visible: Visible, permit: () => Promise<void>): Promise<Json> {
    if (isDeep(destination)) await this.#checkLogin(destination.app, permit);
    const tab = await this.#load(destination, permit);
    try {
      return await this.#describe(tab, visible);
    } catch (thrown) {
      // The tab is open, whatever became of its page.
      throw (thrown as Failure).withFate("ran");
    }
  }

  async #describe(tab: Tab, visible: Visible): Promise<Json> {
    await tab.settled();
    const { app, page, diagnosis } = tab;
    if (tab.closed) throw new Failure("closed", `${app.id}: The tab was closed.`);
    if (!page || diagnosis.cause !== "ready") throw failureOf(app, diagnosis);
    const isGuest = page.user === undefined ? page.account?.name === null || page.account?.lapsed : !page.user;
    const tools = toolsOf(tab, visible);
    const notes = [
      !tools.length && "The share's access level, or the company's policy, allows none of this app's tools.",
      isGuest && "Nobody is logged in. Tools may need the user to sign in to this app in the portal.",
      page.problem && `The app's page tools and adapters did not start: ${page.problem}`,
    ];
    const note = notes.filter(Boolean).join(" ") || undefined;
    return { app: app.id, title: page.title, tools, note };
  }
}
