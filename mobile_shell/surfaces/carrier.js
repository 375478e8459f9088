// The page's end of the console carrier. `console.py` runs this in a main frame, maybe many times and after the page's
// own scripts, which may have silenced the console or wrapped it to send what it prints to a server.
// biome-ignore-all lint/correctness/noUnusedVariables: console.py and links.py add the calls

/** A function that gives the shell one line, past anything that the page did or will do to `console`. */
function lineWriter() {
  // On iOS and macOS the console itself is a wrapper, which posts to this handler.
  const handler = window.webkit?.messageHandlers?.fltConsoleMessage ?? window.fltConsoleMessage;
  if (handler) return (line) => handler.postMessage(`{"level":"log","message":"${line.replace(/["\\]/g, "\\$&")}"}`);

  // In a closed shadow root, the frame is not among the page's `frames`.
  const host = document.createElement("div");
  const frame = host.attachShadow({ mode: "closed" }).appendChild(document.createElement("iframe"));
  host.style.setProperty("display", "none", "important");
  const fresh = () => {
    if (!host.isConnected) (document.documentElement ?? document).appendChild(host);
    return frame.contentWindow;
  };
  const log = window.console?.log;
  try {
    // Error trackers also replace `toString`, so that their wrappers look like the browser's own.
    const source = (method) => fresh().Function.prototype.toString.call(method);
    const untouched = typeof log === "function" && source(log) === source(fresh().console.log);
    // A frame's console prints only while the frame is in the document.
    return untouched ? log : (line) => fresh().console.log(line);
  } catch {
    // A page that is sandboxed without its origin cannot reach into a frame.
    return console.context?.().log ?? log;
  } finally {
    host.remove();
  }
}

/** Sends messages in numbered chunks under a secret of its own, which `knock` tells the shell. */
function sender(chunkSize) {
  const write = lineWriter();
  const secret = crypto.getRandomValues(new Uint32Array(4)).join("-");
  let count = 0;
  const send = (text) => {
    const ascii = text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
    for (let start = 0; start < ascii.length; start += chunkSize) {
      const last = start + chunkSize >= ascii.length;
      write(`pagewire ${secret} ${count++} ${last ? "." : "+"}${ascii.slice(start, start + chunkSize)}|`);
    }
  };
  return { secret, send, knock: (token) => write(`pagewire ${token} ${count} ${secret}|`) };
}

function carry(invitation, chunkSize) {
  const key = Symbol.for("pagewire.shell");
  if (!window[key]) {
    const { secret, send, knock } = sender(chunkSize);
    let receive;
    const carrier = (listener) => {
      receive = listener ?? receive;
      return send;
    };
    carrier.knock = knock;
    carrier.take = (to, texts) => {
      if (to === secret) for (const text of texts) receive?.(text);
    };
    Object.defineProperty(window, key, { value: Object.freeze(carrier) });
    // The shell has let go of a page that comes back from the browser's cache.
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }
  window[key].knock(invitation);
}
