/** The npm package's module. The page's bundler makes a chunk of the engine, and one of the portal. */

import { chunkSource } from "./chunks.ts";

export * from "./index.ts";

// @ts-expect-error: the build writes these files beside the module
chunkSource.fetch = (name) => (name === "portal" ? import("./pagewire-portal.js") : import("./pagewire-engine.js"));
