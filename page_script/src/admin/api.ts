/** The administration API, and the sign-in that it needs. docs/admin.md describes both. */

import type { Access } from "../api.ts";
import { say } from "../badge/words.ts";
import { recall, store } from "../storage.ts";
import { randomId } from "../wire/tokens.ts";

export interface Share {
  id: string;
  app: string;
  /** The host that was given it through OAuth. */
  host: string | null;
  access: Access | null;
  expires: number | null;
  used: number | null;
}

export interface Person {
  id: string;
  name: string;
  email: string;
  blocked: { by: string; at: number } | null;
  shares: Share[];
}

export interface Listing {
  total: number;
  people: Person[];
}

export interface Policy {
  rev?: number;
  access?: Access;
  life?: number | null;
  deny?: string[];
  ask?: string[];
  pageTools?: boolean;
  teaching?: boolean;
  endpoints?: string[] | null;
  by?: string;
}

export class Refused extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

// Only this tab holds it, and it is no cookie, so another site's request never carries it.
const CREDENTIAL = "pagewire:admin:1";
const ATTEMPT = "pagewire:admin-attempt:1";

export const isSignedIn = (): boolean => !!recall("sessionStorage", CREDENTIAL);

export const nameOf = ({ name, email, id }: Pick<Person, "id" | "name" | "email">): string => name || email || id;

const translated = (why: string): string | undefined =>
  ({
    signin: "你的登录已结束，请重新登录。",
    group: "你不在管理员组中。",
    blocked: "你已被管理员封禁。",
    self: "不能封禁你自己。",
    changed: "其他人刚刚修改了策略。请刷新页面后重试。",
    unblocked: "此人未被封禁。",
    unconfirmed: "暂时无法连接公司的登录服务，请稍后重试。",
    unknown: "找不到此人或此共享，它可能已经结束。",
    unavailable: "中继暂时无法完成此操作，请稍后重试。",
  })[why];

async function send<Answer>(path: string, options: RequestInit): Promise<Answer> {
  const response = await fetch(path, { ...options, credentials: "omit" }).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  if (response?.ok && answer) return answer;
  const words = answer?.error ?? say("The relay did not answer. Try again.", "中继没有响应，请重试。");
  throw new Refused(response?.status ?? 0, say(words, translated(answer?.why) ?? words));
}

/** With a body, a POST. Throws `Refused`. */
export function ask<Answer>(name: string, body?: object): Promise<Answer> {
  const authorization = `Bearer ${recall("sessionStorage", CREDENTIAL)}`;
  const headers = { authorization, "content-type": "application/json" };
  return send(`admin/api/${name}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
}

export async function startSignIn(): Promise<void> {
  const [state, verifier] = [randomId(), randomId() + randomId()];
  const hashed = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(verifier)));
  const challenge = btoa(String.fromCharCode(...hashed))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .slice(0, 43);
  store("sessionStorage", ATTEMPT, `${state} ${verifier}`);
  const redirect = location.origin + location.pathname;
  location.assign(`signin?${new URLSearchParams({ challenge, state, redirect, admin: "1" })}`);
}

/** Does nothing unless the address holds the answer to this tab's own sign-in. */
export async function finishSignIn(): Promise<void> {
  const query = new URLSearchParams(location.search);
  const [state, verifier] = recall("sessionStorage", ATTEMPT)?.split(" ") ?? [];
  history.replaceState(null, "", location.pathname + location.hash);
  if (!state || query.get("state") !== state) return;
  store("sessionStorage", ATTEMPT);
  const code = query.get("code");
  if (!code) throw new Refused(401, say("", "登录未成功：") + query.get("error_description"));
  const body = JSON.stringify({ code, verifier });
  const { credential } = await send<{ credential: string }>("signin/token", { method: "POST", body });
  store("sessionStorage", CREDENTIAL, credential);
}

export async function signOut(): Promise<void> {
  const credential = recall("sessionStorage", CREDENTIAL);
  store("sessionStorage", CREDENTIAL);
  if (credential) await fetch("signin/out", { method: "POST", body: JSON.stringify({ credential }) }).catch(() => {});
}
