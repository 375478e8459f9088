/** `Pagewire.portal`. The portal itself is the chunk that `portal/` builds. */

import { loadChunk } from "./chunks.ts";
import { connect } from "./connect.ts";
import type { Portal, PortalOptions, StartPortal } from "./portal/api.ts";
import { Servers } from "./servers/index.ts";
import { parse, stringify } from "./wire/exact.ts";
import { Failure } from "./wire/failures.ts";

/** Draws a small browser of `apps` in `container`, and serves their tools. A second call replaces the first portal. */
export async function portal(options: PortalOptions): Promise<Portal> {
  const { apps, container, joinTimeout, ...rest } = options ?? {};
  const connecting = connect({ lazy: true, ...rest });
  const servers = Servers.current as Servers;
  const adopt = (failure: Failure) => new Failure(failure.code, failure.reason, failure);
  const starting = Promise.all([loadChunk<StartPortal>("portal"), connecting]).then(([start, session]) =>
    start({ apps, container, joinTimeout }, { session, servers, parse, stringify, adopt }),
  );
  servers.route(starting.then(({ router }) => router));
  return (await starting).portal;
}
