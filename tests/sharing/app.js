// A page with a tool of each kind. `ran` is its back end.
window.ran = [];
window.violations = [];
addEventListener("securitypolicyviolation", (event) => violations.push(event.violatedDirective));

const registered = {};
window.register = (name, execute, details = {}) => {
  registered[name]?.abort();
  registered[name] = new AbortController();
  const tool = { name, description: name, inputSchema: { type: "object" }, execute, ...details };
  return document.modelContext.registerTool(tool, { signal: registered[name].signal });
};
window.book = (input) => {
  ran.push(input);
  return "booked";
};

register("look", (input) => input.echo ?? "seen", { annotations: { readOnlyHint: true } });
register("book", book);
register("pay", book);
register(
  "wait",
  (_, { signal }) => {
    ran.push("waiting");
    return new Promise(() => signal.addEventListener("abort", () => ran.push("aborted")));
  },
  { annotations: { readOnlyHint: true } },
);

window.ready = Pagewire.connect().then((session) => {
  window.session = session;
});
