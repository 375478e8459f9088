/** What a page sees of Pagewire. The badge uses nothing else, so a page can draw its own. */

import type { FrameCall, Preview } from "./backend.ts";
import type { Access } from "./wire/access.ts";
import type { Code, Fate } from "./wire/failures.ts";
import type { Json } from "./wire/jsonrpc.ts";
import type { Policy } from "./wire/policy.ts";
import type { Person, Refusal } from "./wire/standing.ts";

export type { Access, Code, Fate, Person, Policy, Preview, Refusal };
export type Answer = "once" | "always" | "deny";
/**
 * `idle`: nothing is shared and nobody has asked for the relay, so there is no socket.
 * `signed-out`: the relay needs a sign-in, and `refusal` says why.
 */
export type State = "idle" | "connecting" | "connected" | "reconnecting" | "signed-out" | "closed";
export type Outcome = "running" | "ok" | "error" | "denied" | "cancelled";

/** An official SDK server, 1.x or 2.x, high- or low-level. */
export interface Server {
  connect(transport: never): unknown;
}

export type ServerSource = Server | (() => Server | Promise<Server>);

export interface ConnectOptions {
  /** The relay's URL. Defaults to the script's origin. */
  relay?: string;
  /** The relay's join key. */
  key?: string;
  /** Who is logged in. */
  user?: string | null;
  server?: ServerSource;
  /** `(transport) => serveStdio(factory, { transport })`, for a 2.x server in both eras natively. */
  serve?: (transport: never) => unknown;
  /** Origins of shells that may frame this page and use its servers. */
  shell?: string[];
  /** False if the page draws its own controls. */
  badge?: boolean;
  /** Reach for the relay only once something is shared, as `data-connect` does. */
  lazy?: boolean;
  /** Offer `read_page` and `submit_form`, which reach whatever the user can reach on this origin. */
  pageTools?: boolean;
  /** Paths that page tools keep out of. */
  exclude?: string[];
  /** An adapter, or its address. */
  adapter?: Json | string;
}

export interface ShareOptions {
  name?: string;
  /** Defaults to "ask", or less if the policy says so. */
  access?: Access;
  /** Seconds. Defaults to 8 hours, or less if the policy says so. */
  expiresIn?: number;
}

/**
 * Why a share waits for its user's word.
 * `login`: the page declares no user, and someone may have signed in or out.
 * `reopened`: its tab was closed and opened again.
 * `storage`: the browser lost the record of which shares have ended.
 */
export type Doubt = "login" | "reopened" | "storage";

export interface Share {
  readonly id: string;
  readonly name: string;
  readonly access: Access;
  /** Milliseconds since the epoch, by the page's clock. */
  readonly expires: number;
  /** The latest expiry that the policy allows, or Infinity. */
  readonly latest: number;
  /** While set, hosts are refused. The user's word is `confirm` or `revoke`. */
  readonly waiting?: Doubt;
  /** The MCP URL. */
  readonly url: string;
  /** The address to put in a QR code. */
  readonly pairUrl: string;
  /** A six-character code that works once, for five minutes. A new one voids the last. */
  code(): Promise<string>;
  /** Moves the expiry to `seconds` from now, 8 hours by default. The URL stays. */
  extend(seconds?: number): Promise<void>;
  /** Lets a share that is `waiting` go on, as whoever is logged in now. */
  confirm(): void;
  revoke(): Promise<void>;
}

/** A share that the relay ended. `why` is `revoked`, `blocked`, `disabled`, `expired`, or a later relay's word. */
export interface Ended {
  readonly share: Share;
  readonly why: string;
}

/** A sign-in that is under way. */
export interface SignIn {
  /** The relay's sign-in page. */
  readonly url: string;
  /** False if the browser blocked the pop-up. Offer a link to `url` then. */
  readonly opened: boolean;
  /** Why the code that came back was refused. */
  readonly problem?: string;
  /** Takes the code that the sign-in page shows where it cannot hand it over itself. */
  finish(code: string): Promise<void>;
  cancel(): void;
}

/** A tool that a share would offer. */
export interface ToolSummary {
  readonly name: string;
  readonly title?: string;
  readonly description?: string;
  readonly readOnly: boolean;
  /** The policy has the user approve every call. */
  readonly alwaysAsks?: boolean;
}

/** A host wants to run something that its share does not allow unasked. */
export interface Approval extends Readonly<FrameCall> {
  readonly kind: "call";
  /** The tool's name, or the method if this is not a tool call. */
  readonly tool: string;
  /** The tool's own `title`, `description` and `inputSchema`, where it has them. */
  readonly title?: string;
  readonly description?: string;
  readonly schema?: Json;
  readonly arguments: Json;
  /** What the call would do, where its arguments do not say it all. */
  readonly preview?: Preview;
  /** Whether "always" is on offer. */
  readonly canAlways: boolean;
}

/** Someone typed a code, and sees `check` on their screen. */
export interface Pairing {
  readonly kind: "pair";
  readonly check: string;
  /** Their network address. */
  readonly source: string;
}

export type Question = (Approval | Pairing) & {
  readonly share: Share;
  /** When it turns into a refusal, in milliseconds since the epoch. */
  readonly lapses: number;
  answer(answer: Answer): void;
};

export interface Activity {
  /** Milliseconds since the epoch. */
  readonly time: number;
  /** The share's name. */
  readonly share: string;
  readonly method: string;
  /** The tool, prompt or resource. */
  readonly name: string;
  readonly outcome: Outcome;
  /** Whether it ran, once it has ended. */
  readonly fate?: Fate;
  /** Why it failed, if it did. */
  readonly code?: Code;
}

export interface Session {
  readonly sessionId: string;
  readonly state: State;
  /** Why the session is not connected, if that is known. */
  readonly problem: string | undefined;
  /** What the link to the relay runs over, while it is connected. */
  readonly transport: "websocket" | "https-stream" | "https-polling" | undefined;
  readonly shares: readonly Share[];
  /** Whom page tools or an adapter found signed in. Shares act as them, and one that waits would go on as them. */
  readonly account?: string;
  /** Who is signed in to the relay, if it has an issuer. */
  readonly person?: Person;
  readonly policy: Policy;
  readonly refusal?: Refusal;
  /** The relay cannot confirm the sign-in with the provider, and refuses hosts until it can. */
  readonly held: boolean;
  readonly signingIn?: SignIn;
  /** The shares that the relay ended, oldest first. Assign an empty list once the user has been told. */
  ended: readonly Ended[];
  readonly questions: readonly Question[];
  /** What agents did, oldest first: the last 200 calls. */
  readonly activity: readonly Activity[];
  /** How many calls are running. */
  readonly working: number;
  /** While true, hosts can list but not call or read. An agent's calls are too quick for `stop` alone. */
  paused: boolean;
  /**
   * Calls `listener` after any of the above changed: at once for a new question, and otherwise at most ten times a
   * second. Returns a function that stops it.
   */
  subscribe(listener: () => void): () => void;
  /** The page's tools as they are now. Listeners hear when they may have changed. */
  tools(): Promise<ToolSummary[]>;
  /** Finds out whether the relay needs a sign-in, and its policy. A session that is `idle` does not know. */
  checkSignIn(): Promise<void>;
  /** Opens the relay's sign-in in a pop-up. Call it from a click. */
  signIn(): Promise<SignIn>;
  /** Ends the sign-in, and the shares of every tab of this origin. */
  signOut(): Promise<void>;
  share(options?: ShareOptions): Promise<Share>;
  /** Cancels every running call. Shares stay. */
  stop(): void;
  /** Says who is logged in. A change ends every share. */
  setUser(user: string | null): void;
  /** Sends a notification to every channel that subscribed to it. */
  notify(notification: { method: string; params?: Json }): void;
  /** Serves another server beside the page's own. Returns a function that detaches it. */
  attach(server: ServerSource): () => void;
  close(): Promise<void>;
}
