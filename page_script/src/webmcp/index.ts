/** Finds or supplies `document.modelContext` in the page and its frames, and watches what is registered there. */

import type { StandIn } from "../early.ts";
import { watchForms } from "./forms.ts";
import { polyfill } from "./polyfill.ts";
import { watchRoots } from "./roots.ts";
import type { ModelContext, PageTool } from "./types.ts";

/** The event on `document` that says its tools changed. */
export const CHANGED = "pagewire:tools";

// On a window, its tools. On a context, the sign that it is watched. A frame's own copy of this script shares both.
const REGISTERED = Symbol.for("pagewire.tools");

type Marked<Base> = Base & { [REGISTERED]?: Map<string, PageTool> };
export type Holder = { modelContext?: ModelContext };
type View = Marked<Window> & { _pagewire?: StandIn; ModelContext?: { prototype: ModelContext } };

/** The page and its frames, each with the signal that aborts when it is gone. */
export const documents = new Map<Document, AbortSignal>();

/** Turns what the loader's `navigationTool` returned into a tool. */
let complete = (tool: PageTool) => tool;
const heard = new WeakSet<ModelContext>();
/** The contexts that this script made. */
const supplied = new WeakSet<ModelContext>();

const FRAME_SILENCE = 1000;

/** A context's answer, or undefined. Chromium 156 may never give one in a frame whose load was stopped, as by wujie. */
export function answerIn<Answer>(page: Document, answer: Promise<Answer>): Promise<Answer | undefined> {
  if (page === document) return answer;
  return Promise.race([answer, new Promise<undefined>((resolve) => setTimeout(resolve, FRAME_SILENCE))]);
}

/** Tells a page, and each around it that has its origin. */
function announce(view: Window): void {
  view.document.dispatchEvent(new Event(CHANGED));
  if (view.frameElement) announce(view.parent);
}

export function supplyModelContext(completion: typeof complete): void {
  complete = completion;
  watchRoots((root, gone) => {
    if (root.nodeType !== 9) return;
    documents.set(root as Document, gone);
    modelContext(root as Document);
    if (root === document) return;
    gone.addEventListener("abort", () => {
      documents.delete(root as Document);
      announce(window);
    });
    announce(window);
  });
  const [context] = modelContext();
  watchForms(() => announce(window), context && supplied.has(context) ? context : undefined);
}

/** A document's context, and the tools that were registered in it since Pagewire or its loader ran. */
export function modelContext(page = document): [ModelContext | undefined, Map<string, PageTool>] {
  const view = page.defaultView as View;
  const holder = page as Holder;
  view[REGISTERED] ??= new Map();
  if (view._pagewire) takeOver(view, view._pagewire);
  const inherited = view.ModelContext?.prototype;
  // Chromium 156 may kill the whole tab if the context of a frame's empty document is read, and then that of the next.
  if (inherited && page !== document && page.location.href === "about:blank") {
    watch(view, inherited);
    return [undefined, view[REGISTERED]];
  }
  if (!holder.modelContext) {
    // A frame's first real document keeps the window of its empty one, and so finds what is on the prototypes.
    const context = polyfill(view);
    supplied.add(context);
    Object.getPrototypeOf(page).modelContext = context;
  }
  const context = holder.modelContext as ModelContext;
  if (!heard.has(context)) {
    heard.add(context);
    context.addEventListener?.("toolchange", () => announce(view));
    watch(view, inherited?.registerTool === context.registerTool ? (inherited as ModelContext) : context);
  }
  return [context, view[REGISTERED]];
}

/** Puts the real functions in the place of the loader's, and registers what those were given. */
function takeOver(view: View, { context, register, calls }: StandIn): void {
  view._pagewire = undefined;
  if (register) context.registerTool = register;
  else supplied.add(polyfill(view, context));
  watch(view, context);
  const instance = () => (context === view.ModelContext?.prototype ? (view.document as Holder).modelContext : context);
  const take = (call: StandIn["calls"][0]) => {
    const [given, options] = call;
    if (options?.signal?.aborted) return 0;
    const isThere = register && !call.refused && complete(given) === given && !view[REGISTERED]?.has(given.name);
    if (isThere) keep(view, given, options?.signal);
    else Promise.resolve(instance()?.registerTool(given, options)).catch(report);
    return 0;
  };
  const report = (problem: Error) => problem?.name === "AbortError" || console.error("Pagewire:", problem);
  for (const call of calls) take(call);
  // The page may have kept the stand-in's function.
  calls.push = take;
}

/** Keeps each tool as the page wrote it: `executeTool` loses an error's message, and `getTools` most annotations. */
function watch(view: View, context: Marked<ModelContext>): void {
  if (Object.hasOwn(context, REGISTERED)) return;
  const register = context.registerTool;
  context[REGISTERED] = view[REGISTERED];
  context.registerTool = function (given, options) {
    const tool = complete(given);
    const kept = () => keep(view, tool, options?.signal);
    const outcome = register.call(context === view.ModelContext?.prototype ? this : context, tool, options);
    if (!outcome?.then) {
      kept();
      return outcome;
    }
    return answerIn(view.document, outcome).then(kept, (reason) => {
      // The browser keeps its own agent out of a frame from another origin, which is how the shell may show a page.
      if (!/NotAllowed|Security/.test(reason?.name)) throw reason;
      kept();
    });
  };
}

function keep(view: View, tool: PageTool, signal?: AbortSignal): void {
  const tools = view[REGISTERED];
  if (signal?.aborted) return;
  signal?.addEventListener("abort", () => {
    if (tools?.get(tool.name) === tool) tools.delete(tool.name);
    announce(view);
  });
  tools?.set(tool.name, tool);
  announce(view);
}
