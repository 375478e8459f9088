/** A page, or a part of one, as compact text that an agent can act on. */

import { linesOf } from "../forms/text.ts";

export const readPart = (part: ParentNode, url: string): string => linesOf(part, url).join("\n");
