/** The way to the shell that shows this page. */

import { PORTAL_FRAME } from "../webmcp/roots.ts";

export type Send = (text: string) => void;

/** What a shell injects into a page that it shows top-level. */
type Carrier = (receive: Send) => Send;

/** Resolves to undefined if no shell shows the page. */
export async function findShell(origins: string[], receive: Send): Promise<Send | undefined> {
  const carrier = (window as unknown as Record<symbol, Carrier | undefined>)[Symbol.for("pagewire.shell")];
  if (carrier) return carrier(receive);
  const framer = location.ancestorOrigins?.[0];
  const listed = origins.flatMap((origin) => /^https?:\/\/[^/*]+/i.exec(origin)?.[0].toLowerCase() ?? []);
  // Only a parent of the page's own origin can be seen, and that one has the page in its power anyway.
  if (frameElement?.hasAttribute(PORTAL_FRAME)) listed.splice(0, listed.length, location.origin);
  const candidates = listed.filter((origin) => !framer || origin === framer);
  if (parent === window) return;
  // So that a shell can tell its user that the page lists none. A parent on another machine hears nothing.
  const local = /^http:\/\/127\.0\.0\.1:\d+/.exec(framer ?? document.referrer)?.[0];
  if (local && local !== location.origin && !listed.length) parent.postMessage("pagewire here", local);
  if (!candidates.length) return;
  return new Promise((resolve) => {
    const ports = candidates.map((origin) => {
      // The browser hands the port to the parent alone, and only if it is at this origin.
      const { port1, port2 } = new MessageChannel();
      parent.postMessage("pagewire", origin, [port2]);
      port1.onmessage = () => {
        clearTimeout(timer);
        port1.onmessage = ({ data }) => receive(data);
        resolve((text) => port1.postMessage(text));
      };
      return port1;
    });
    const giveUp = () => {
      for (const port of ports) port.close();
      resolve(undefined);
    };
    // A parent that is known to be a listed shell may only be busy.
    const timer = setTimeout(giveUp, framer ? 30_000 : 3000);
  });
}
