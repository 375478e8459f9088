/** The tool `read_page`. */

import type { EngineTool } from "../engine.ts";
import type { Form } from "../forms/controls.ts";
import { invalid } from "../forms/fill.ts";
import { resultOf } from "../webmcp/results.ts";
import { Failure } from "../wire/failures.ts";
import type { Json } from "../wire/jsonrpc.ts";
import { MIB } from "../wire/limits.ts";
import { refusal } from "./access.ts";
import { unescaped } from "./actions.ts";
import { type Fetched, titleOf } from "./fetched.ts";
import { type Filled, type Filling, isConcealed, Misfit, mayWrite } from "./form.ts";
import { allFieldsOf, controlOf, formsOf, namesOf } from "./labels.ts";
import { isAnonymous } from "./lapse.ts";
import { navigationIn } from "./navigation.ts";
import { isOnScreen, type Pages } from "./pages.ts";
import { linesOfPage, linesWith } from "./parts.ts";
import { PIECE, type Pieces } from "./pieces.ts";
import { type Line, shownAddress } from "./reading.ts";
import { MASK, SECRET_NAME } from "./secrets.ts";
import type { Caller } from "./site.ts";
import { bestOf, fieldsNamed } from "./values.ts";

interface Input {
  url?: string;
  search?: string;
  values?: Json;
  form?: string;
  part?: string;
  find?: string;
  cursor?: string;
}

const MAX_DOWNLOAD = 8 * MIB;
/** A page with less text than this, and with scripts, is a frame for what they draw. */
const MIN_CONTENT = 40;
const SEARCH_BOX = /^(q|s|kw|query|terms?|keywords?|text|filter)$|search/i;

const DESCRIPTION =
  "Reads a page of this app as the signed-in user, and changes nothing. Without url it reads what is on screen. " +
  "To look something up, give a list's url and search in one call. " +
  'Links read [text](url). After <form name> or <search name> come its fields, {name*="value" of choice|choice} ' +
  "(* is required), ☐value for rows to choose, and its [buttons]. A file comes back as an image or a resource.";

const text = (description: string) => ({ type: "string", description });

const SCHEMA = {
  type: "object",
  properties: {
    url: text("An address in the app, such as a link's."),
    search: text("Text for the page's search box. The results are read."),
    values: { type: "object", description: "Values by field for a <search> form. The results are read." },
    form: text("Which <search> form, if several fit."),
    part: text(
      'Only this: a heading, a form, a field (for its value or all its choices), a CSS selector, "navigation" or "all".',
    ),
    find: text("Only the lines or rows that have this text."),
    cursor: text("Continues a long reading. Keep the other arguments."),
  },
  additionalProperties: false,
};

/** The page's own search box comes before the one that every page has. */
function searchFilling({ page, url }: Fetched, { search, values = {}, form }: Input): Filling {
  if (search === undefined || !page) return { form, values, prefersReading: true };
  const isNavigation = navigationIn(page, url);
  const isAside = (one: Element | null): boolean => !!one && (isNavigation(one) || isAside(one.parentElement));
  const boxes = [...formsOf(page)]
    .filter(([one, name]) => (form ? name === form : !mayWrite(one)))
    .map(([one]) => allFieldsOf(one))
    .filter((fields) => Object.keys(values).every((name) => fieldsNamed(fields, name).length))
    .flatMap((fields) => [...namesOf(fields)].map(([field, name]) => ({ name, control: controlOf(field) })))
    .filter(({ control }) => /^(search|text)$/.test(control.type));
  const named = bestOf(boxes, ({ control }) => control.type === "search" || SEARCH_BOX.test(control.name), Boolean);
  const [box] = bestOf(named, ({ control }) => !isConcealed(control) && !isAside(control), Boolean);
  if (!box)
    throw new Misfit(
      `The page has no search box${Object.keys(values).length ? " beside those fields" : ""}.`,
      'Use "find" for the lines that have a text.',
    );
  return { form: box.control.form as Form, values: { ...values, [box.name]: search } };
}

/** Whether a form is sent as a GET that neither its address nor its button shows to be an action. */
export const onlyReads = ({ access }: Pages, { form, button, request, secrets }: Filled): boolean =>
  !mayWrite(form, button) && !secrets.length && access.kindOf(new URL(request.url), true) === "page";

async function searched(pages: Pages, input: Input, call: Caller): Promise<Fetched> {
  const filled = await pages.fill(input.url, call, (page) => searchFilling(page, input));
  if (pages.access.isExcluded(new URL(filled.request.url))) throw refusal("excluded");
  if (!onlyReads(pages, filled))
    throw invalid("That form may change something, so a read does not send it.", "Use submit_form.");
  return pages.get(filled.request, call);
}

function fileName({ headers, url }: Fetched): string {
  const disposition = headers.get("content-disposition") ?? "";
  const named = /filename\*=[^']*'[^']*'([^;]+)/i.exec(disposition) ?? /filename="?([^";]+)/i.exec(disposition);
  return unescaped(named?.[1] ?? new URL(url).pathname.replace(/;.*/, "").split("/").pop() ?? "") || "download";
}

/** Undefined for text that is better read in pieces. */
export function downloadOf(source: Fetched): Json | Promise<Json> | undefined {
  const { bytes, text, headers, page } = source;
  const type = headers.get("content-type") ?? "";
  if (page || !bytes.length) return;
  if (text) {
    if (bytes.length > PIECE || !/^\s*attachment/i.test(headers.get("content-disposition") ?? "")) return;
    const uri = `attachment:${encodeURIComponent(fileName(source))}`;
    return {
      content: [{ type: "resource", resource: { uri, mimeType: type.split(";")[0], text: withoutKeys(text) } }],
    };
  }
  if (bytes.length > MAX_DOWNLOAD)
    throw new Failure("limit", `The file is over the limit of ${MAX_DOWNLOAD / MIB} MiB.`, {
      advice: "Ask the user to download it.",
    });
  return resultOf(new File([bytes as Uint8Array<ArrayBuffer>], fileName(source), { type }));
}

/** JSON without the values of the keys that name credentials. */
export const withoutKeys = (json: string): string =>
  json.replace(/"([\w.-]{1,60})"\s*:\s*"(?:[^"\\]|\\.){1,4000}"/g, (pair, key) =>
    SECRET_NAME.test(key) ? `"${key}":"${MASK}"` : pair,
  );

function isDrawnByScript({ page, text }: Fetched, lines: Line[]): boolean {
  const size = lines.slice(0, MIN_CONTENT).reduce((sum, line) => sum + line.text.length, 0);
  return (
    !!text && size < MIN_CONTENT && !!page?.querySelector("#app:empty,#root:empty,app-root,body>div:empty,noscript")
  );
}

/** A page's title and address, and its lines, with the secrets masked before any line is cut. */
export function linesFor(pages: Pages, source: Fetched, { part, find }: Input = {}, address?: string): Line[] {
  const { page, url } = source;
  const mask = pages.site.secrets.masker();
  const read: Line[] = page
    ? linesOfPage(source, pages.access, part, !!find)
    : withoutKeys(source.text)
        .split(/\r\n?|\n/)
        .map((text) => ({ text }));
  const texts = mask(read.map(({ text }) => text).join("\n")).split("\n");
  const lines = read.map(({ header }, at) => ({ text: texts[at] ?? "", header }));
  const notes = [
    `${titleOf(page)} (${address ?? shownAddress(new URL(url))})`.trim(),
    page && isAnonymous(page) && "Nobody is signed in. If something is missing, ask the user to sign in to the app.",
    !part &&
      isDrawnByScript(source, lines) &&
      "Scripts draw this page. Ask the user to open it, and read it without url.",
  ];
  return [...notes.flatMap((text) => (text ? { text } : [])), ...(find ? linesWith(lines, find) : lines)];
}

export const readPage = (pages: Pages, pieces: Pieces): EngineTool => ({
  name: "read_page",
  title: "Read a page",
  description: DESCRIPTION,
  inputSchema: SCHEMA,
  annotations: { readOnlyHint: true, untrustedContentHint: true },
  async execute(input: Input, call) {
    const { url, search, values, cursor } = input;
    const kept = cursor && pieces.at(cursor);
    if (kept) return kept;
    // Some models give every argument, the unused ones empty.
    const asks = { ...input, search: search || undefined };
    const isSearch = search || Object.keys(values ?? {}).length;
    let source = await (isSearch ? searched(pages, asks, call) : pages.open(url, call));
    const download = downloadOf(source);
    if (download) return download;
    const isShell = () => source.page && isDrawnByScript(source, linesOfPage(source, pages.access));
    if (url && !isSearch && isOnScreen(pages.resolve(url)) && isShell()) source = await pages.open(undefined, call);
    const held = url && !isSearch && pages.isHeld(pages.resolve(url)) ? url : undefined;
    return pieces.of(linesFor(pages, source, input, held), cursor || undefined);
  },
});
