/** The one private name of the official SDKs that Pagewire reads. `tests/mcp/test_sdk_canaries.py` guards it. */

import type { Server } from "../api.ts";
import { type Id, object } from "../wire/jsonrpc.ts";

/**
 * The requests whose handlers have not returned, in 1.x and 2.x. An SDK sends nothing when a cancelled handler
 * returns, so only this can tell. Without it, such a handler is taken to be running for 30 s.
 */
export function runningHandlers(server: Server): Map<Id, unknown> | undefined {
  const handlers = object(object(server).server ?? server)._requestHandlerAbortControllers;
  return handlers instanceof Map ? handlers : undefined;
}
