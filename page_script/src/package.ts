/** The npm package's module. The page's bundler makes a chunk of each part that loads late. */

import { chunkSource } from "./chunks.ts";

export * from "./index.ts";

const chunks = {
  // @ts-expect-error: the build writes this file beside the module
  engine: () => import("./pagewire-engine.js"),
  // @ts-expect-error: and this one
  portal: () => import("./pagewire-portal.js"),
  // @ts-expect-error: and this one
  https: () => import("./pagewire-https.js"),
  // @ts-expect-error: and this one
  company: () => import("./pagewire-company.js"),
};
chunkSource.fetch = (name) => chunks[name]();
