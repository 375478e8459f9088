/** The portal's chunk: a small browser of the company's apps, whose frames are sources of the page's merged server. */

import { defineChunk } from "../chunks.ts";
import type { ServerTransport } from "../servers/connection.ts";
import { PORTAL_FRAME } from "../webmcp/roots.ts";
import { Failure } from "../wire/failures.ts";
import type { StartPortal } from "./api.ts";
import { destinationOf, readApps } from "./apps.ts";
import { serveDefinitions } from "./definitions.ts";
import { PortalRouter } from "./router.ts";
import { Tabs } from "./tabs.ts";
import { showPortal } from "./view.ts";

let running: AbortController | undefined;

async function findContainer(given: Element | string): Promise<Element> {
  const find = () => (typeof given === "string" ? document.querySelector(given) : given);
  // A script in the head may name an element that the parser has not reached.
  if (!find() && document.readyState === "loading")
    await new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve, { once: true }));
  const found = find();
  if (found?.nodeType === 1) return found;
  throw TypeError("Pagewire.portal needs a container: an element, or a selector that finds one.");
}

const start: StartPortal = async ({ apps: given, container, joinTimeout = 5 }, host) => {
  // An app's link may lead back to the portal, which would then open that app again, without end.
  if (frameElement?.hasAttribute(PORTAL_FRAME)) throw Error("Pagewire.portal does not start in a portal's own frame.");
  const apps = readApps(given);
  if (!(joinTimeout > 0 && joinTimeout <= 60))
    throw RangeError("Pagewire.portal: joinTimeout must be a positive number of seconds, up to 60.");
  const place = await findContainer(container);
  // Only now, so that a call with bad options leaves the last portal at work.
  running?.abort();
  const closing = new AbortController();
  running = closing;
  const { signal } = closing;

  const detach = host.servers.serve((transport: ServerTransport) => serveDefinitions(transport, apps));
  signal.addEventListener("abort", detach);
  const tabs = new Tabs(apps, host, joinTimeout * 1000, signal);
  showPortal(tabs, place, signal);
  const open = (app: string) => {
    if (signal.aborted) throw Error("This portal is closed.");
    try {
      tabs.open(destinationOf(apps, `${app}`));
    } catch (thrown) {
      throw thrown instanceof Failure ? RangeError(`${thrown.reason} ${thrown.advice}`) : thrown;
    }
  };
  return {
    portal: { session: host.session, open, close: () => closing.abort() },
    router: new PortalRouter(tabs, host, signal),
  };
};

defineChunk("portal", start);
