/** The chunk with the transport over plain HTTPS. */

import { defineChunk } from "../chunks.ts";
import type { HttpsChunk } from "../transport.ts";
import { HttpsConnection } from "./connection.ts";

defineChunk("https", ((...parts) => new HttpsConnection(...parts)) satisfies HttpsChunk);
