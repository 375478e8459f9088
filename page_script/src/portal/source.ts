/** A frame's page as a source of the portal's merged server. */

import { NAME_KEY, type Tool } from "../backend.ts";
import type { ServerTransport } from "../servers/connection.ts";
import type { HostRequest } from "../servers/host.ts";
import type { Source } from "../servers/source.ts";
import { Failure } from "../wire/failures.ts";
import { type Json, notification, object, type Reply } from "../wire/jsonrpc.ts";
import { SUFFIX } from "../wire/tickets.ts";
import type { PortalHost } from "./api.ts";
import type { App } from "./apps.ts";
import { FrameConnection, type Served } from "./connection.ts";
import { outerName } from "./names.ts";
import type { FramePage } from "./page.ts";

/** Serves one page under one login. Once either is over it refuses everything, whoever still holds it. */
export class FrameSource implements Served {
  readonly app: App;
  readonly page: FramePage;
  /** Differs for each login of the app. */
  readonly epoch: string;
  readonly connections = new Set<FrameConnection>();
  ended?: string;
  readonly #source: Source;
  readonly #detach: () => void;
  /** The page's names that hosts were shown in another form. */
  readonly #renamed = new Map<string, string>();
  readonly #stringify: PortalHost["stringify"];
  /** The tools of the last list, by the text in which the page gave them. */
  #listed = new Map<string, Json>();

  constructor(app: App, page: FramePage, epoch: string, { servers, stringify }: PortalHost) {
    this.app = app;
    this.page = page;
    this.epoch = epoch;
    this.#stringify = stringify;
    const serve = (transport: ServerTransport) => new FrameConnection(transport, this);
    this.#detach = servers.serve(serve);
    this.#source = servers.sourceOf(serve) as Source;
  }

  /** The page's tools as it last told them, under the portal's names. */
  get tools(): Tool[] {
    return [...(this.page.tools?.values() ?? [])].map((tool) => this.outerNamed(tool) as Tool);
  }

  /** A tool that has not changed stays the same object, whose schema the merged server checks only once. */
  outerTools(tools: Json[]): Json[] {
    const last = this.#listed;
    this.#listed = new Map();
    for (const tool of tools) {
      const text = this.#stringify(tool);
      this.#listed.set(text, last.get(text) ?? this.outerNamed(tool));
    }
    return [...this.#listed.values()];
  }

  /** A tool or a prompt. */
  outerNamed(item: Json): Json {
    const shown = { ...item, name: outerName(this.app.id, `${item.name}`) };
    // A portal in the frame may have shortened it already.
    const whole = `${this.app.id}__${object(item._meta)[NAME_KEY] ?? item.name}`;
    if (shown.name === whole) return shown;
    this.#renamed.set(shown.name, `${item.name}`);
    // A company's policy knows a tool by the name that it had before it was shortened.
    return { ...shown, _meta: { ...object(item._meta), [NAME_KEY]: whole } };
  }

  innerName(outer: string): string {
    if (outer.endsWith(SUFFIX)) return this.innerName(outer.slice(0, -SUFFIX.length)) + SUFFIX;
    const plain = outer.slice(this.app.id.length + 2);
    const { tools } = this.page;
    if (tools?.has(plain)) return plain;
    const known = [...(tools?.keys() ?? [])].find((name) => outerName(this.app.id, name) === outer);
    return known ?? this.#renamed.get(outer) ?? plain;
  }

  /** A whole list, by the portal's names. */
  index(method: string): Promise<Map<string, Json>> {
    return this.#source.index(method);
  }

  /** The call may have waited for the page, so the gate has the last word, through `permit`. */
  async request(call: HostRequest, method: string, params: Json, permit: () => Promise<void>): Promise<Reply> {
    const connection = await this.#source.connect(call.host);
    await permit();
    if (this.ended) throw new Failure("unavailable", `${this.app.id}: ${this.ended}`);
    return connection.request(call, method, params);
  }

  /** Frees a handler that waits for input which will not come. */
  abandon(requestState: string): void {
    const channel = this.page.open(() => {});
    this.page.send(channel, notification("notifications/pagewire/abandoned", { requestState }));
    this.page.close(channel);
  }

  end(reason: string): void {
    this.ended = reason;
    for (const connection of [...this.connections]) connection.end(reason);
    this.#detach();
  }
}
