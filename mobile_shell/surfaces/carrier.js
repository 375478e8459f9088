// The page's end of the console carrier. `console.py` runs this in a main frame on an allowed origin, maybe many times.
// biome-ignore lint/correctness/noUnusedVariables: console.py adds the call
function carry(invitation, chunkSize) {
  const key = Symbol.for("pagewire.shell");
  if (!window[key]) {
    // Pages replace and wrap the console, and some send what it prints to a server.
    const log = console.log.bind(console);
    const secret = crypto.getRandomValues(new Uint32Array(4)).join("-");
    let count = 0;
    let receive;

    const send = (text) => {
      const ascii = text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
      for (let start = 0; start < ascii.length; start += chunkSize) {
        const last = start + chunkSize >= ascii.length;
        log(`pagewire ${secret} ${count++} ${last ? "." : "+"}${ascii.slice(start, start + chunkSize)}|`);
      }
    };

    const carrier = (listener) => {
      receive = listener;
      return send;
    };
    carrier.knock = (token) => log(`pagewire ${token} ${count} ${secret}|`);
    carrier.take = (to, texts) => {
      if (to === secret) for (const text of texts) receive?.(text);
    };
    Object.defineProperty(window, key, { value: Object.freeze(carrier) });
    // The shell has let go of a page that comes back from the browser's cache.
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  }
  window[key].knock(invitation);
}
