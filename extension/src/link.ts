/**
 * The worker's connection to the shell.
 *
 * The browser starts the native host for this extension alone. The host reads a file that only the user can read, with
 * the socket's secret address and a second secret, which the shell says first there. So each side knows the other,
 * even if a shell has crashed and some other program has its port. No page holds either, not even the shell's screens.
 */

import type { Command, PanelState, ShellEvent } from "./messages.ts";

const HOST = "app.pagewire.shell";
const RECONNECT = 500;

interface Address {
  /** That of the screens, which answer only to `key`. */
  url: string;
  key: string;
  socket: string;
  proof: string;
}

type HostMessage = { address: Address | null } | { failed: string } | { build: string };

/** The digest of the files that this worker was loaded with. `install.py` appends it. */
declare const BUILD: string;

/** A browser keeps the worker that it once loaded, even across its own restart, while the files beside it change. */
async function update(build: string): Promise<void> {
  // Once for each build, since nothing updates a copy of the folder.
  if (build === BUILD || (await chrome.storage.local.get("loading")).loading === build) return;
  await chrome.storage.local.set({ loading: build });
  chrome.runtime.reload();
}

export interface Listener {
  changed(): void;
  opened(): void;
  closed(): void;
  command(command: Command): void;
  message(wire: number, text: string): void;
}

export class Link {
  phase: PanelState["phase"] = "connecting";
  problem = "";
  url = "";
  key = "";
  #host?: chrome.runtime.Port;
  #socket?: WebSocket;
  #address?: Address;
  readonly #listener: Listener;

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  /** The host's port also keeps the worker awake. */
  connect(): void {
    if (this.#host) return;
    this.#host = chrome.runtime.connectNative(HOST);
    this.#host.onMessage.addListener((message: HostMessage) => {
      if ("build" in message) return void update(message.build);
      if ("failed" in message) return this.url || this.#enter("stopped", message.failed);
      this.#address = message.address ?? undefined;
      // The shell that started last has the browser, until it ends.
      if (this.#address && this.url && this.url !== this.#address.url) this.#socket?.close();
      this.#dial();
    });
    this.#host.onDisconnect.addListener(() => {
      const problem = chrome.runtime.lastError?.message;
      this.#host = undefined;
      if (!this.url) this.#enter("no_host", problem);
    });
  }

  start(): void {
    this.connect();
    if (this.url || this.phase === "starting") return;
    this.#host?.postMessage("start");
    this.#enter("starting");
  }

  tell(...event: ShellEvent): void {
    this.post(0, JSON.stringify(event));
  }

  post(wire: number, text: string): void {
    if (this.url) this.#socket?.send(`${wire} ${text}`);
  }

  /** The shell has taken this browser profile, or works with another. */
  settle(phase: "running" | "elsewhere"): void {
    if (this.url) this.#enter(phase);
  }

  #dial(): void {
    const address = this.#address;
    if (this.#socket) return;
    if (!address) return void (["starting", "stopped"].includes(this.phase) || this.#enter("stopped"));
    const socket = new WebSocket(address.socket);
    this.#socket = socket;
    socket.onmessage = ({ data }) => {
      if (data !== address.proof) return socket.close();
      this.url = address.url;
      this.key = address.key;
      socket.onmessage = ({ data }) => this.#hear(data);
      this.#listener.opened();
    };
    socket.onclose = () => {
      const proved = !!this.url;
      this.#socket = undefined;
      this.url = "";
      if (proved) {
        this.#enter("connecting");
        this.#listener.closed();
      } else if (this.#address === address) {
        this.#address = undefined;
        if (this.phase === "starting") this.#enter("stopped");
      }
      setTimeout(() => this.#dial(), proved ? RECONNECT : 0);
    };
  }

  #hear(data: string): void {
    const space = data.indexOf(" ");
    const [wire, text] = [Number(data.slice(0, space)), data.slice(space + 1)];
    if (wire) this.#listener.message(wire, text);
    else this.#listener.command(JSON.parse(text));
  }

  #enter(phase: PanelState["phase"], problem = ""): void {
    this.phase = phase;
    this.problem = problem;
    this.#listener.changed();
  }
}
