/** The npm package. Importing it defines `Pagewire` and, where the browser lacks it, `document.modelContext`. */

import { connect as ownConnect } from "./connect.ts";
import { navigationTool as ownNavigationTool } from "./servers/navigation.ts";
import { supplyModelContext } from "./webmcp/index.ts";

export type * from "./api.ts";
export type { NavigationOptions, Route } from "./servers/navigation.ts";
export type { ModelContext, PageTool } from "./webmcp/types.ts";

const own = { connect: ownConnect, navigationTool: ownNavigationTool };
const scope = globalThis as { Pagewire?: typeof own };

// A page has one session, so a second copy of this script defers to the first.
if (!scope.Pagewire?.connect) scope.Pagewire = own;
// A server that renders the page imports this too.
if (globalThis.document) supplyModelContext();

export const { connect, navigationTool } = scope.Pagewire;
