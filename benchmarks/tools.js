// The same tools for every contender. The peer's release knows only the older `navigator.modelContext`.
const context = document.modelContext ?? navigator.modelContext;
const text = (value) => ({ content: [{ type: "text", text: value }] });
const tool = (name, properties, execute) =>
  context.registerTool({ name, description: name, inputSchema: { type: "object", properties }, execute });

tool("fill", { mark: { type: "string" }, unit: { type: "string" }, times: { type: "integer" } }, async (input) =>
  text(input.mark + input.unit.repeat(input.times)),
);
tool("measure", { text: { type: "string" } }, async (input) => text(String(input.text.length)));

const more = Number(new URLSearchParams(location.search).get("tools"));
for (let number = 0; number < more; number++) tool(`more_${number}`, { id: { type: "string" } }, async () => text(""));
