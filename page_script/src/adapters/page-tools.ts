/** The two tools that work any server-rendered app. */

import type { EngineSettings, EngineTool } from "../engine.ts";
import { Pages } from "./pages.ts";
import { Pieces } from "./pieces.ts";
import { readPage } from "./read-page.ts";
import type { Site } from "./site.ts";
import { submitForm } from "./submit-form.ts";

export function pageTools(site: Site, settings: EngineSettings): EngineTool[] {
  if (!settings.pageTools) return [];
  const [pages, pieces] = [new Pages(site, settings), new Pieces()];
  return [readPage(pages, pieces), submitForm(pages, pieces)];
}
