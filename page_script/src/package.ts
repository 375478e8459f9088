/** The npm package's module. The page's bundler makes a chunk of the engine. */

import { chunkSource } from "./chunks.ts";

export * from "./index.ts";

// @ts-expect-error: the build writes this file beside the module
chunkSource.fetch = () => import("./pagewire-engine.js");
