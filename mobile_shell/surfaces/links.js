// Hands the shell what a native view cannot do itself: other apps' links, downloads, and a reload at a fragment.
// `links.py` runs this after `carrier.js` in every main frame, since sign-in pages have such links too.
// biome-ignore lint/correctness/noUnusedVariables: links.py adds the call
function watchLinks({ token, chunkSize, maxFile, webSchemes, webkit }) {
  const key = Symbol.for("pagewire.links");
  if (window[key]) return;

  let line;
  /** A word, and values that need no JSON, whose functions old libraries break. */
  const tell = (word, ...values) => {
    line ??= sender(chunkSize);
    line.knock(token);
    line.send([word, ...values].join(" "));
  };

  // WebKit counts every script that the shell runs as the user's gesture, so `userActivation` says nothing.
  const TAP_LASTS = 5000;
  let tapped = -TAP_LASTS;
  const isForAnotherApp = (url) => !webSchemes.includes(url.split(":")[0]);
  const openElsewhere = (url) => {
    if (performance.now() - tapped < TAP_LASTS) tell("open", encodeURIComponent(url));
    tapped = -TAP_LASTS;
  };

  // A policy such as `connect-src 'self'` forbids fetching the page's own blobs.
  const blobs = new Map();
  const wrap = (owner, name, around) => {
    const original = owner[name];
    owner[name] = function (...parts) {
      return around.call(this, () => original.apply(this, parts), ...parts);
    };
  };
  wrap(URL, "createObjectURL", (create, blob) => {
    const url = create();
    blobs.set(url, blob);
    return url;
  });
  wrap(URL, "revokeObjectURL", (revoke, url) => {
    blobs.delete(url);
    revoke();
  });

  const get = (url) => fetch(url, { cache: "no-store" });
  const isAttachment = (response) => /^attachment/i.test(response.headers.get("Content-Disposition"));

  const readFile = async (response, named) => {
    const disposition = response.headers.get("Content-Disposition") ?? "";
    const isPage = /html/i.test(response.headers.get("Content-Type")) && !isAttachment(response);
    // A lapsed login answers with its form, which must not be saved under the file's name.
    if (!response.ok || (isPage && (!named || response.redirected))) throw new Error("no file");
    if (response.status === 204) return [];
    const parts = [];
    const reader = response.body.getReader();
    for (let size = 0; size <= maxFile; ) {
      const { done, value } = await reader.read();
      if (done) break;
      parts.push(value);
      size += value.length;
    }
    reader.cancel();
    return [new Blob(parts, { type: response.headers.get("Content-Type") ?? "" }), disposition];
  };

  const save = async (url, name, response) => {
    tell("fetching");
    try {
      const [blob, disposition = ""] = blobs.has(url)
        ? [blobs.get(url)]
        : await readFile(response ?? (await get(url)), name !== undefined);
      if (!blob) return tell("nothing");
      if (blob.size > maxFile) return tell("large");
      const reader = new FileReader();
      await new Promise((resolve) => {
        reader.onloadend = resolve;
        reader.readAsDataURL(blob);
      });
      const about = [/^http/.test(url) ? url : "", name ?? "", disposition, blob.type].map(encodeURIComponent);
      tell("file", ...about, blob.size ? reader.result.slice(reader.result.lastIndexOf(",") + 1) : "");
    } catch {
      tell("failed");
    }
  };

  const follow = (event, link) => {
    if (event.defaultPrevented) return;
    const isOwn = link.origin === location.origin || link.protocol === "data:";
    if (isForAnotherApp(link.href)) openElsewhere(link.href);
    else if (link.hasAttribute("download") && isOwn) save(link.href, link.download);
    else return;
    event.preventDefault();
  };

  /** Follows a link once the page's own listeners have had their turn, wherever one of them stops the event. */
  const onClick = (event) => {
    if (event.isTrusted) tapped = performance.now();
    const path = event.composedPath();
    const link = path.find(
      (node) => (node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement) && node.href,
    );
    if (!link) return;
    const last = event.bubbles ? path[path.length - 1] : path[0];
    const listener = (seen) => {
      if (seen === event && (event.cancelBubble || event.currentTarget === last)) follow(event, link);
    };
    for (const node of path) node.addEventListener("click", listener);
    setTimeout(() => {
      for (const node of path) node.removeEventListener("click", listener);
    });
  };
  addEventListener("click", onClick, true);

  // Scripts save a file by clicking a link that is in no document, often with an event that cannot be cancelled.
  for (const name of ["click", "dispatchEvent"]) {
    wrap(HTMLAnchorElement.prototype, name, function (proceed, event) {
      const isClick = name === "click" || (event instanceof MouseEvent && event.type === "click");
      const isForSystem = this.href && (this.hasAttribute("download") || isForAnotherApp(this.href));
      if (!isClick || !isForSystem || (this.isConnected && (name === "click" || event.cancelable))) return proceed();
      const click = new MouseEvent("click", { bubbles: event?.bubbles ?? true, cancelable: true });
      if (!this.isConnected) this.addEventListener("click", onClick, { capture: true, once: true });
      return EventTarget.prototype.dispatchEvent.call(this, click);
    });
  }

  wrap(window, "open", (open, address) => {
    const link = document.createElement("a");
    link.href = address ?? "";
    if (!isForAnotherApp(link.href)) return open();
    openElsewhere(link.href);
    return null;
  });

  window.navigation?.addEventListener?.("navigate", (event) => {
    const { url } = event.destination;
    if (isForAnotherApp(url)) openElsewhere(url);
    // Android's view loads the address in place of reloading it, which at a fragment only scrolls.
    else if (event.navigationType === "reload" && url.includes("#")) tell("reload");
    else return;
    event.preventDefault();
  });

  /** WebKit puts a file in the page's place, as text or as a blank, even where the server says to save it. */
  const saveThisAndReturn = async () => {
    const response = await get(location.href);
    const canBeShown = /^(text|image|audio|video)\/|\b(pdf|json|xml)$/.test(document.contentType);
    if (canBeShown && !isAttachment(response)) return response.body.cancel();
    await save(location.href, undefined, response);
    history.back();
  };
  if (webkit && !/html/.test(document.contentType)) saveThisAndReturn().catch(() => tell("failed"));

  Object.defineProperty(window, key, { value: save });
}
