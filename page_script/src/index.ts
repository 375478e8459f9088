/** The npm package. Importing it defines `Pagewire` and, where the browser lacks it, `document.modelContext`. */

import { connect as ownConnect } from "./connect.ts";
import { loading } from "./early.ts";
import { portal as ownPortal } from "./open-portal.ts";
import { type NavigationOptions, navigationTool as ownNavigationTool } from "./servers/navigation.ts";
import { supplyModelContext } from "./webmcp/index.ts";

export type * from "./api.ts";
export type { Portal, PortalApp, PortalOptions } from "./portal/api.ts";
export type { NavigationOptions, Route } from "./servers/navigation.ts";
export type { ModelContext, PageTool } from "./webmcp/types.ts";

const own = { connect: ownConnect, navigationTool: ownNavigationTool, portal: ownPortal };
const scope = globalThis as { Pagewire?: typeof own };

// A page has one session, so a second copy of this script defers to the first.
if (loading || !scope.Pagewire?.connect) {
  // The page may hold on to the loader's stand-in, so that becomes the real thing.
  scope.Pagewire = Object.assign(loading ? (scope.Pagewire as object) : {}, own, { loading: undefined });
  // A server that renders the page imports this too.
  if (globalThis.document)
    supplyModelContext((tool) => {
      const { navigation, ...more } = (tool ?? {}) as { navigation?: NavigationOptions };
      return navigation?.routes ? { ...ownNavigationTool(navigation), ...more } : tool;
    });
  loading?.observer?.disconnect();
  loading?.arrived();
}

export const { connect, navigationTool, portal } = scope.Pagewire as typeof own;
