// A small app for the shell's tests. It uses only document.modelContext.
const register = (name, execute, readOnlyHint = false) =>
  document.modelContext.registerTool({
    name,
    description: name,
    inputSchema: { type: "object" },
    annotations: { readOnlyHint },
    execute,
  });

window.writes = 0;
window.load = String(Math.random());

function start() {
  register("echo", ({ text }) => text, true);
  register("write", () => String(++window.writes));
  register("run", async ({ code }) => JSON.stringify((await new Function(`return ${code}`)()) ?? null));
  register(
    "wait",
    (_, { signal }) =>
      new Promise(() => {
        window.waiting = true;
        signal.onabort = () => {
          window.waiting = false;
        };
      }),
  );
}

// A native WebView gets the script only once the page has started.
(function whenThere() {
  if (document.modelContext) start();
  else setTimeout(whenThere, 20);
})();
