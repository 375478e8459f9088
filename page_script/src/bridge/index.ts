/** The page's end of the bridge. `mobile_shell/model/document.py` is the other, and lists the messages. */

import type { Channel } from "../backend.ts";
import { pageHasDraft } from "../forms/drafts.ts";
import { onLeave } from "../leaving.ts";
import { currentLogin, declareUser } from "../login.ts";
import type { Servers } from "../servers/index.ts";
import { unlistedValues } from "../webmcp/forms.ts";
import { parse, stringify } from "../wire/exact.ts";
import { Failure, reasonOf, resultNotJson, resultTooLarge } from "../wire/failures.ts";
import type { Id, Json, Message } from "../wire/jsonrpc.ts";
import { MAX_RESULT, MIB } from "../wire/limits.ts";
import { checkedAnswer, refusalOfValues } from "../wire/values.ts";
import { reportAccounts } from "./account.ts";
import { Backlog } from "./backlog.ts";
import { pageIcon } from "./icon.ts";
import { findShell } from "./wire.ts";

export interface Bridge {
  setUser(user: string | null): void;
  close(): void;
}

/** Serves `servers` to the shell that shows this page. A parent frame counts as one only at one of `origins`. */
export async function joinShell(origins: string[], servers: Servers): Promise<Bridge | undefined> {
  const channels = new Map<number, Channel>();
  const closed = new AbortController();
  let user: string | null | undefined;
  /** False from a change of user until the shell has heard of it, so that no call under way runs as the next one. */
  let serving = false;
  /** True from the end of a login until the page declares a user, since it still shows the earlier one. */
  let outdated = false;
  let login = "";
  let described = "";
  let iconSent = false;
  let listings = 0;
  let asked = 0;
  const cookies = new Map<number, (digests: Record<string, string>) => void>();
  const { engine } = servers;
  let icon: Promise<string | undefined> | undefined;

  const post = (...message: unknown[]) => {
    const text = stringify(message);
    // The gate holds the exact limit. This one keeps the carrier from choking.
    if (text.length > MAX_RESULT + MIB) throw resultTooLarge();
    if (!closed.signal.aborted) send?.(text);
  };

  const deliver = (id: number, message: Message, related?: Id) => {
    try {
      post("message", id, message, related);
    } catch (problem) {
      const failure = problem instanceof Failure ? problem : resultNotJson(problem);
      if (!message.method) post("message", id, { jsonrpc: "2.0", id: message.id, ...failure.reply({}) }, null);
    }
  };

  const describe = () => {
    if (serving) reportAccount();
    const asksPassword = [...document.querySelectorAll("input[type=password]")].some((input) => input.clientWidth);
    const page = [location.href, document.title, document.readyState === "complete", asksPassword];
    if (described === `${page}`) return;
    described = `${page}`;
    post("page", ...page);
    if (iconSent || document.readyState !== "complete") return;
    iconSent = true;
    icon ??= pageIcon();
    icon.then((data) => data && post("icon", data));
  };

  const list = async () => {
    const listing = ++listings;
    const tools = await servers.tools();
    if (listing === listings) post("tools", tools, true);
  };

  /** The tool with what it sends beside `input`, or why there is none, or in a list why it would refuse `input`. */
  const lookUp = (name: string, input?: Json) =>
    servers.target(name, true).then(
      async ({ tool, check, preview }) => {
        try {
          if (!input) return tool;
          check?.(input);
          return {
            ...tool,
            "pagewire/unlisted": unlistedValues(name, input),
            "pagewire/preview": await preview?.(input),
          };
        } catch (thrown) {
          const { code = "internal", reason = reasonOf(thrown), advice = "" } = thrown as Failure;
          return code === "invalid" && !advice ? [reason] : [reason, code, advice];
        }
      },
      (thrown) => {
        if (thrown instanceof Failure) return thrown.reason;
        console.error("Pagewire:", thrown);
        return "The app could not look the tool up.";
      },
    );

  const serve = (id: number, message: Message, late?: Failure) => {
    checkLogin();
    if (!serving) return;
    // The shell of 0.1.0 passes on values that a page cannot hold.
    const refusal = late ?? (message.method === "tools/call" && refusalOfValues(message));
    if (refusal) return deliver(id, { jsonrpc: "2.0", id: message.id, ...refusal.reply(message, true) });
    const channel =
      channels.get(id) ??
      servers.open(
        (message, related) => deliver(id, message, related),
        (request, start) => backlog.confirm(id, request, start),
      );
    channels.set(id, channel);
    channel.send(message.method ? message : checkedAnswer(message));
  };
  const backlog = new Backlog(serve, (round) => post("sync", round));

  const hangUp = () => {
    serving = false;
    backlog.drop();
    for (const channel of channels.values()) channel.close();
    channels.clear();
  };

  const become = (next: string | null) => {
    if (next === user) return;
    const ended = !!user;
    user = next;
    outdated = ended && !next;
    if (ended) hangUp();
    post("user", user, ended);
  };

  /** Notices that another tab of this origin declared someone else. */
  const checkLogin = () => {
    if (user === undefined || currentLogin() === login) return;
    login = currentLogin();
    user = null;
    outdated = true;
    hangUp();
    post("user", null, true);
  };

  const receive = async (text: string) => {
    const [kind, id, body, more] = parse(text) as [string, number, never, never];
    if (closed.signal.aborted) return;
    checkLogin();
    if (kind === "message" && serving) {
      backlog.receive(id, body, more);
    } else if (kind === "sync") {
      backlog.synced(id, body);
    } else if (kind === "close") {
      backlog.drop(id);
      channels.get(id)?.close();
      channels.delete(id);
    } else if (kind === "ask") {
      post("answer", id, body === null ? { draft: pageHasDraft() } : await lookUp(body, more));
    } else if (kind === "account") {
      engine.heard = id as never;
    } else if (kind === "who") {
      // An engine that is starting comes first.
      await servers.tools();
      await engine.checks?.refresh();
      reportAccount(true);
      post("answer", id, true);
    } else if (kind === "cookies") {
      cookies.get(id)?.(body);
      cookies.delete(id);
    } else if (kind === "engine") {
      engine.cookies = () =>
        new Promise((resolve) => {
          cookies.set(++asked, resolve);
          post("cookies", asked);
        });
      await servers.useEngine("shell", id as never).catch((thrown) => post("problem", reasonOf(thrown)));
    } else if (kind === "teach") {
      Reflect.get(window, Symbol.for("pagewire.recorder"))?.(id, body);
    } else if (kind === "hello") {
      hangUp();
      serving = true;
      described = "";
      iconSent = false;
      if (outdated) post("outdated");
      if (user !== undefined) post("user", user, false);
      // The shell that was asked may have gone since.
      for (const number of cookies.keys()) post("cookies", number);
      reportAccount(true);
      describe();
      await list();
    }
  };

  const send = await findShell(origins, receive);
  if (!send) return;
  const reportAccount = reportAccounts(engine, post, closed.signal);
  // No event tells of a new title, or in every browser of a router's new address.
  const watch = setInterval(describe, 500);
  const stay = onLeave((reason) => post("leave", reason));
  addEventListener("load", describe, closed);
  addEventListener("storage", checkLogin, closed);
  servers.addEventListener("change", list, closed);
  post("join");

  return {
    setUser(next) {
      declareUser(next);
      login = currentLogin();
      become(next);
    },
    close() {
      post("leave", "The page closed its session.");
      closed.abort();
      clearInterval(watch);
      stay();
      hangUp();
    },
  };
}
