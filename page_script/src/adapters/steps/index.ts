/** Loads adapters, and makes tools of them. */

import type { EngineSettings, EngineTool } from "../../engine.ts";
import { stringify } from "../../wire/exact.ts";
import { Failure, reasonOf } from "../../wire/failures.ts";
import type { Json } from "../../wire/jsonrpc.ts";
import { MIB } from "../../wire/limits.ts";
import { digest } from "../../wire/tokens.ts";
import { Access } from "../access.ts";
import { type Fetched, fetchedOf } from "../fetched.ts";
import type { UserRule } from "../login/accounts.ts";
import { SECRET_NAME } from "../secrets.ts";
import { type Caller, type Site, statusFailure } from "../site.ts";
import { unwatched } from "../watch.ts";
import { argumentsOf, inputSchemaOf } from "./arguments.ts";
import { checked, parsedAdapter } from "./checking.ts";
import { type Adapter, type AdapterTool, CREDENTIALS, readingsOf, stepWrites } from "./format.ts";
import { requestOf } from "./requests.ts";
import { isSignedOut, Run } from "./run.ts";
import { Scope, screen } from "./scope.ts";
import { metaIn, rememberHeaders } from "./sources.ts";
import { scalarText } from "./templates.ts";

/** The key in a tool's `_meta` for a digest of all that decides what it sends, which "always" thereby binds. */
const STEPS_KEY = "pagewire/steps";
const TIMEOUT = 20_000;

export interface LoadedAdapter {
  tools: EngineTool[];
  rule?: UserRule;
}

async function download(address: string): Promise<unknown> {
  const request = new Request(address, { cache: "no-cache", signal: AbortSignal.timeout(TIMEOUT) });
  const { status, bytes, text, page } = await fetchedOf(await fetch(unwatched(request)), false);
  if (status !== 200) throw Error(`its address answered HTTP ${status}`);
  if (bytes.length > MIB) throw Error("it is over the limit of 1 MiB");
  if (page) throw Error("its address gives a web page, and no JSON");
  return parsedAdapter(text || new TextDecoder().decode(bytes));
}

function faulty(given: Json | string, thrown: unknown): never {
  const name = typeof given === "string" ? given : given?.name;
  throw Error(`The adapter ${typeof name === "string" ? `"${name}" ` : ""}cannot be used: ${reasonOf(thrown)}.`);
}

function needsHeaders(adapter: Adapter): boolean {
  const { user, tools } = adapter;
  const parts = [
    ...Object.values(tools),
    { values: user && { user: user.read }, steps: user?.step ? [user.step] : [] },
  ];
  return parts.some((part) => readingsOf(adapter, part).some(({ sentHeader }) => sentHeader));
}

function toolOf(
  name: string,
  tool: AdapterTool,
  adapter: Adapter,
  site: Site,
  home?: string,
  access?: Access,
): EngineTool {
  const checkAddress = (url: URL) => {
    if (access?.isExcluded(url)) throw new Failure("denied", "The app's set-up keeps this tool out of that address.");
  };
  const { title, description, ...work } = tool;
  const { base, values, headers, errors, signedOut } = adapter;
  const run = (input: Json, call: Caller) =>
    new Run(tool, new Scope(site, adapter, home, tool.values, argumentsOf(tool, input)), { ...call, checkAddress });
  const writes = tool.steps.filter(stepWrites);
  // A preview shows one form, which must be all that the call writes, and the same a moment later.
  const isFresh = readingsOf(adapter, tool).some(({ now, nonce }) => now || nonce);
  const hasPreview = writes.length === 1 && writes[0]?.submit && !isFresh;
  return {
    name,
    title,
    description,
    inputSchema: inputSchemaOf(tool),
    annotations: { readOnlyHint: !writes.length },
    _meta: { [STEPS_KEY]: digest(stringify([work, base, values, headers, errors, signedOut])) },
    preview: hasPreview ? async (input, signal) => run(input, { signal }).preview() : undefined,
    execute(input, call) {
      const work = () => run(input, call).execute();
      return writes.length ? site.inTurn(work) : work();
    },
  };
}

/** Null if nobody is signed in, and undefined if the rule finds nothing. Rejects if the app does not answer. */
type User = NonNullable<Adapter["user"]>;

function userOf(scope: Scope, { step, read }: User, answer?: Fetched) {
  const source = answer ?? screen();
  if (answer?.status === 401 || isSignedOut(scope, source)) return null;
  if (answer && answer.status >= 500) throw statusFailure(answer);
  if (answer && answer.status >= 400) return answer.status === 403 ? null : undefined;
  scope.answered(source, step?.name);
  scope.take(step?.take, source);
  const user = scope.reader.read({ ...read, optional: true }, { source });
  if (user === undefined || user === null) return user;
  const text = scalarText(user) ?? stringify(user);
  // The name is shown and saved. A token tells people apart just as well by its digest.
  const key = CREDENTIALS.map((kind) => read[kind]).find(Boolean);
  const isToken = read.secret ?? (!!key && SECRET_NAME.test(read.json?.split("/").at(-1) || key));
  return (text && isToken ? `#${digest(text).slice(0, 12)}` : text) || null;
}

function ruleOf(user: User, newScope: () => Scope): UserRule {
  const { step, read } = user;
  return {
    readsScreen: !step && !CREDENTIALS.some((kind) => kind !== "meta" && read[kind]) && !read.value,
    async ask(call) {
      const scope = newScope();
      const options = { writes: false, unchecked: true };
      const answer = step && (await scope.site.send(requestOf(step, scope), call, options));
      return { answer, user: userOf(scope, user, answer) };
    },
    read(answer) {
      // Otherwise the screen's tag would stand in for it.
      if (read.meta && !metaIn(answer.page, read.meta)) return;
      try {
        return userOf(newScope(), user, answer) ?? undefined;
      } catch (thrown) {
        // The rule was written for another answer.
        if (!(thrown instanceof Failure)) throw thrown;
      }
    },
  };
}

/** Rejects, with the place, if an adapter has a mistake. */
export async function loadAdapters(
  site: Site,
  settings: EngineSettings,
  signal: AbortSignal,
): Promise<LoadedAdapter[]> {
  const { adapters: given = [], home } = settings;
  // The page may send its only request while an adapter that needs its headers is still on the way.
  const loading = new AbortController();
  if (given.some((one) => typeof one === "string")) rememberHeaders(site, loading.signal);
  const load = async (one: Json | string) => {
    const adapter = checked(typeof one === "string" ? await download(one) : one);
    if (needsHeaders(adapter)) rememberHeaders(site, signal);
    return adapter;
  };
  const all = Promise.all(given.map((one) => load(one).catch((thrown) => faulty(one, thrown))));
  return (await all.finally(() => loading.abort())).map((adapter, at) => {
    const { user, tools } = adapter;
    const access = settings.confined?.includes(at) ? new Access(site, settings) : undefined;
    return {
      tools: Object.entries(tools).map(([name, tool]) => toolOf(name, tool, adapter, site, home, access)),
      rule: user && ruleOf(user, () => new Scope(site, adapter, home)),
    };
  });
}
