// Gets the visitor in, and only then loads Flutter, so that a refusal costs them neither time nor data.

import { hide, language, show, showReconnecting } from "./notice.js";
import "./photos.js";

const TOKEN = "pagewire:chat:token:1";
const KEY = "pagewire:chat:key:1";
const OVER = 4000;
const MOST_FAILURES = 4;
const here = (path) => new URL(path, import.meta.url).href;

let stopped = false;

function stop(why) {
  stopped = true;
  if (["ended", "left"].includes(why)) sessionStorage.clear();
  if (why === "expired") sessionStorage.removeItem(KEY);
  show(why);
}

/** Resolves to `{ key }` or `{ why }`. */
async function enter(fields) {
  try {
    return await (await fetch("enter", { method: "POST", body: new URLSearchParams(fields) })).json();
  } catch {
    return { why: "network" };
  }
}

/** Flet opens its socket, and opens it again whenever it closes. Each gets the chat's address and the visit's key. */
function guardSockets(key) {
  const Socket = WebSocket;
  let failures = 0;
  const construct = () => {
    // One that never opens ends Flet's attempts.
    if (stopped) return Object.assign(new EventTarget(), { readyState: 0, send() {}, close() {} });
    const socket = new Socket(new URL("ws", document.baseURI.replace("http", "ws")), ["pagewire-chat", key]);
    let opened = false;
    socket.addEventListener("open", () => {
      opened = true;
      failures = 0;
      showReconnecting(false);
    });
    socket.addEventListener("close", async ({ code, reason }) => {
      if (code === OVER) return stop(reason);
      if (opened) return showReconnecting(true);
      // A browser does not tell why a socket was refused.
      const { why } = await enter({ key });
      if (why === "expired") stop(why);
      else if (!why && ++failures >= MOST_FAILURES) stop("network");
    });
    return socket;
  };
  window.WebSocket = new Proxy(Socket, { construct });
}

/** On a phone, Back closes a sheet. So after a tap, the first Back is Escape, and only a second one leaves. */
function catchBack() {
  let isCaught = false;
  const options = { capture: true };
  const arm = () => {
    if (!isCaught && !stopped) history.pushState(history.state, "");
    isCaught = true;
  };
  const closeSheet = () => {
    isCaught = false;
    const key = { key: "Escape", code: "Escape", keyCode: 27, bubbles: true };
    for (const type of ["keydown", "keyup"]) document.activeElement.dispatchEvent(new KeyboardEvent(type, key));
  };
  addEventListener("pointerup", arm, options);
  addEventListener("popstate", closeSheet, options);
}

async function startFlutter() {
  // Flutter does not start if one of these is no language tag, such as the "C" of a Linux with no locale.
  Object.defineProperty(navigator, "languages", { value: [language] });
  window.flet = {
    noCdn: true,
    pyodide: false,
    multiView: false,
    webRenderer: "auto",
    routeUrlStrategy: "path",
    webSocketEndpoint: "ws",
    entrypointBaseUrl: here("./"),
    assetBase: here("./"),
    canvasKitBaseUrl: here("canvaskit/"),
    fontFallbackBaseUrl: "assets/fonts/",
  };
  flet.flutterAppLoaded = new Promise((resolve) => {
    flet.flutterAppResolve = resolve;
  });
  addEventListener("flutter-first-frame", () => stopped || hide(), { once: true });
  await Promise.all([import("./fonts.js"), import("./focus.js")]);
  await import("./flet_bootstrap.js");
}

async function start() {
  const { token: posted } = document.documentElement.dataset;
  if (posted) {
    if (posted !== sessionStorage.getItem(TOKEN)) sessionStorage.clear();
    sessionStorage.setItem(TOKEN, posted);
    return location.replace(location.pathname);
  }
  const [token, kept] = [TOKEN, KEY].map((name) => sessionStorage.getItem(name));
  if (!token) return show("stranger");
  show("loading");
  const resumed = kept && (await enter({ key: kept }));
  const { key, why } = resumed && resumed.why !== "expired" ? resumed : await enter({ token, language });
  if (!key) return stop(why);
  sessionStorage.setItem(KEY, key);
  addEventListener("pagehide", ({ persisted }) => {
    if (!stopped && !persisted) navigator.sendBeacon("closed", new URLSearchParams({ key }));
  });
  // WebKit restores Flutter from its back/forward cache with drawing broken.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  guardSockets(key);
  catchBack();
  await startFlutter().catch(() => stop("network"));
}

document.documentElement.lang = language;
start();
