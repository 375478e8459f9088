/** The side panel: the shell's screens in a frame, the request for a site, and what shows while there is no shell. */

import type { PanelRequest, PanelState } from "./messages.ts";
import { patternOf } from "./sites.ts";
import { wordsIn } from "./words.ts";

type Action = [label: string, press: () => unknown];

const NAMED = 3;
/** Milliseconds for which the screens stay while the worker restarts, so that a running chat goes on. */
const RESTART = 5000;

const find = (selector: string) => document.querySelector(selector) as HTMLElement;
const [notice, request] = [find("main"), find("aside")];
let worker: chrome.runtime.Port;
let frame: HTMLIFrameElement | undefined;
let removal: number | undefined;
let declined = "";
let first = true;

const ask = (what: PanelRequest) => () => worker.postMessage(what);

function fill(part: HTMLElement, title: string, advice = "", ...actions: Action[]): void {
  const [heading, text, buttons] = part.querySelectorAll("h1, p, div") as unknown as HTMLElement[];
  const made = actions.map(([textContent, onclick]) => {
    return Object.assign(document.createElement("button"), { textContent, onclick });
  });
  // Drawing the same again would take a button from under a press.
  if (part.textContent === title + advice + actions.map(([label]) => label).join("")) {
    for (const [at, button] of part.querySelectorAll("button").entries()) button.onclick = made[at]?.onclick ?? null;
    return;
  }
  heading?.replaceChildren(title);
  text?.replaceChildren(advice);
  buttons?.replaceChildren(...made);
}

function drawNotice({ phase, problem, status }: PanelState): void {
  const words = wordsIn(status.language);
  if (phase === "no_host") fill(notice, words.noHost, words.noHostAdvice(problem), [words.again, ask("start")]);
  else if (phase === "stopped")
    fill(notice, words.stopped, problem || words.stoppedAdvice, [words.start, ask("start")]);
  else if (phase === "elsewhere") fill(notice, words.elsewhere, words.elsewhereAdvice, [words.move, ask("switch")]);
  else fill(notice, phase === "starting" ? words.starting : "");
}

function drawRequest(state: PanelState): void {
  const { awaited, language } = state.status;
  const pressing = state.missing.filter((origin) => awaited.includes(origin));
  const wanted = pressing.length ? pressing : state.missing;
  request.hidden = !state.url || !wanted.length || (!pressing.length && declined === `${wanted}`);
  const words = wordsIn(language);
  const names = wanted.slice(0, NAMED).map((origin) => new URL(origin).host);
  const decline = () => {
    declined = `${wanted}`;
    drawRequest(state);
  };
  fill(
    request,
    words.ask(words.sites(names, wanted.length - names.length)),
    words.askAdvice,
    [words.allow, () => chrome.permissions.request({ origins: wanted.map(patternOf) })],
    // A tab that waits points its user to this request, which therefore stays until that tab is closed.
    ...(pressing.length ? [] : [[words.later, decline] as Action]),
  );
}

function showShell(src = "", key = ""): void {
  if (src === (frame?.src ?? "")) return;
  frame?.remove();
  frame = undefined;
  notice.hidden = !!src;
  if (!src) return;
  frame = Object.assign(document.createElement("iframe"), { src, title: "Pagewire", allow: "clipboard-write; camera" });
  const { origin } = new URL(src);
  window.onmessage = ({ source }) =>
    source === frame?.contentWindow && source?.postMessage(key, { targetOrigin: origin });
  document.body.append(frame);
}

function draw(state: PanelState): void {
  clearTimeout(removal);
  if (state.phase === "connecting") removal = setTimeout(() => showShell(), RESTART);
  else showShell(state.url, state.key);
  drawNotice(state);
  drawRequest(state);
  if (state.phase === "connecting") return;
  // Opening the panel asks for the shell. One that ends while the panel is open stays ended.
  if (first && state.phase === "stopped") ask("start")();
  first = false;
}

function connect(): void {
  worker = chrome.runtime.connect();
  worker.onMessage.addListener(draw);
  worker.onDisconnect.addListener(() => setTimeout(connect, 200));
}

chrome.runtime.onMessage.addListener((_message, _sender, answer) => {
  if (document.hasFocus()) answer(true);
});
connect();
