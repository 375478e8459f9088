/** Finds the tools of `document.modelContext`, in the page and in its frames. */

import { Failure } from "../wire/failures.ts";
import { expireTickets, redeemer } from "./carry.ts";
import { foreignTool, PROBE } from "./foreign.ts";
import { formTools, isFormTool, refreshForms } from "./forms.ts";
import { answerIn, CHANGED, documents, type Holder, modelContext } from "./index.ts";
import { listen } from "./roots.ts";
import { type Entry, entryOf } from "./tools.ts";
import type { ModelContext, PageTool } from "./types.ts";

/** Tools by name. It also answers for the unlisted one that takes over a call from the page before. */
class Entries extends Map<string, Entry> {
  override get(name: string): Entry | undefined {
    const entry = super.get(name);
    const tool = entry ? undefined : redeemer(name);
    return tool ? entryOf(tool) : entry;
  }
}

/** The registered tools by name, read again after each change. */
export class RegisteredTools {
  readonly #forget: () => void;
  #added: Promise<Entry[]> | Entry[] = [];
  #context?: ModelContext;
  #entries?: Map<string, Entry> | Promise<Map<string, Entry>>;

  constructor(changed: () => void, signal: AbortSignal) {
    this.#forget = () => {
      this.#entries = undefined;
      changed();
    };
    listen(document, CHANGED, this.#forget, { signal });
    expireTickets();
  }

  /** Sets the tools that come after the page's own. */
  add(entries: Promise<Entry[]>): void {
    this.#added = entries.catch(() => []);
    this.#forget();
  }

  /** Takes in changes that fire no event: the values in a form. With `name`, only if that tool is a form. */
  refresh(name?: string): void {
    if (name === undefined || isFormTool(name)) refreshForms();
  }

  /** By name. A promise only after a change. */
  entries(): Map<string, Entry> | Promise<Map<string, Entry>> {
    // A polyfill that the page loads late replaces the context.
    if (this.#entries && (document as Holder).modelContext === this.#context) return this.#entries;
    [this.#context] = modelContext();
    const reading: Promise<Map<string, Entry>> = read(this.#added).then((entries) => {
      if (this.#entries !== reading) return this.entries();
      this.#entries = entries;
      return entries;
    });
    this.#entries = reading;
    return reading;
  }
}

/** Of two tools with one name, the page's comes before a frame's. */
async function read(adding: Promise<Entry[]> | Entry[]): Promise<Entries> {
  const added = await adding;
  const entries = new Entries();
  for (const [page, gone] of [...documents]) {
    for (const tool of await whilePresent(gone, () => toolsOf(page)).catch(() => [])) {
      if (entries.has(tool.name) || tool.name === PROBE) continue;
      const execute: PageTool["execute"] = (...call) => whilePresent(gone, () => tool.execute(...call));
      entries.set(tool.name, entryOf(page === document ? tool : { ...tool, execute }));
    }
  }
  // The browser's own tool for a form cannot keep a draft or read an answer. A script's tool keeps its name.
  const [, registered] = modelContext();
  for (const [name, tool] of formTools()) entries.set(name, entryOf(registered.get(name) ?? tool));
  for (const entry of added) if (!entries.has(entry.page.name)) entries.set(entry.page.name, entry);
  return entries;
}

async function toolsOf(page: Document): Promise<PageTool[]> {
  const [context, registered] = modelContext(page);
  if (!context) return [...registered.values()];
  try {
    const listed = await answerIn(page, context.getTools());
    if (!listed) return [...registered.values()];
    return listed.flatMap((tool) => {
      // The browser lists other frames' tools too. Windows cannot be compared, as a sandbox's is a proxy.
      const elsewhere = tool.window && tool.window.location !== page.location;
      return registered.get(tool.name) ?? (elsewhere ? [] : foreignTool(context, tool));
    });
  } catch {
    return [...registered.values()];
  }
}

/** The promises of a frame that has gone never settle. */
async function whilePresent<Value>(gone: AbortSignal, work: () => Value): Promise<Awaited<Value>> {
  let lose = () => {};
  const lost = new Promise<never>((_, reject) => {
    lose = () =>
      reject(new Failure("lost", "The tool's frame was removed or loaded another page.", { fate: "unknown" }));
  });
  if (gone.aborted) throw new Failure("no_tool", "The tool's frame is gone.");
  gone.addEventListener("abort", lose);
  try {
    return await Promise.race([work(), lost]);
  } finally {
    gone.removeEventListener("abort", lose);
  }
}
