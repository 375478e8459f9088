/** What a page sees of its portal, and what the script and the portal's chunk expect of each other. */

import type { ConnectOptions, Session } from "../api.ts";
import type { Router } from "../servers/catalog.ts";
import type { Servers } from "../servers/index.ts";
import type { Failure } from "../wire/failures.ts";

export interface PortalApp extends Pick<ConnectOptions, "pageTools" | "adapter" | "exclude"> {
  name: string;
  /** Its start page. A relative address is on the portal's own site. */
  url: string;
  /** What its tools' names start with. Defaults to its name, in small letters and with hyphens. */
  id?: string;
  description?: string;
}

/** Any option of `connect` may stand beside these. */
export interface PortalOptions extends ConnectOptions {
  apps: PortalApp[];
  /** The element that the portal fills, or a selector for it. */
  container: Element | string;
  /** Seconds that a loaded page gets to join, register tools and declare its user. Defaults to 5. */
  joinTimeout?: number;
}

export interface Portal {
  readonly session: Session;
  /** Shows an app, given its id, its name or one of its addresses. Throws if it is none of the portal's. */
  open(app: string): void;
  /** Removes the portal and its frames. The session and its shares stay. */
  close(): void;
}

/** What the script does for the chunk, which has its own copy of each class. */
export interface PortalHost {
  session: Session;
  servers: Servers;
  parse(text: string): unknown;
  stringify(value: unknown): string;
  /** The same failure in the script's class. */
  adopt(failure: Failure): Failure;
}

export type StartPortal = (options: PortalOptions, host: PortalHost) => Promise<{ portal: Portal; router: Router }>;
