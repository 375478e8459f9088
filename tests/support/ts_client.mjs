/** The official TypeScript clients, driven by lines of JSON. ts_client.py is the other end. */

import { createInterface } from "node:readline";

const [url, kind] = process.argv.slice(2);
const info = { name: "test-host", version: "1.0.0" };
const capabilities = { elicitation: { form: {} }, sampling: {}, roots: {} };
const print = (line) => console.log(JSON.stringify(line));

async function open() {
  if (kind === "legacy" || kind === "modern") {
    const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
    const mode = kind === "modern" ? { pin: "2026-07-28" } : "legacy";
    const client = new Client(info, { capabilities, versionNegotiation: { mode } });
    return [client, new StreamableHTTPClientTransport(new URL(url)), ["elicitation/create", "sampling/createMessage"]];
  }
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { ElicitRequestSchema, CreateMessageRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const { SSEClientTransport } = await import("@modelcontextprotocol/sdk/client/sse.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const transport =
    kind === "sse"
      ? new SSEClientTransport(new URL(url.replace(/mcp$/, "sse")))
      : new StreamableHTTPClientTransport(new URL(url));
  return [new Client(info, { capabilities }), transport, [ElicitRequestSchema, CreateMessageRequestSchema]];
}

const [client, transport, [elicitation, sampling]] = await open();
client.setRequestHandler(elicitation, ({ params }) => {
  const fields = Object.keys(params.requestedSchema.properties);
  return { action: "accept", content: Object.fromEntries(fields.map((name) => [name, `the ${name}`])) };
});
client.setRequestHandler(sampling, () => ({
  role: "assistant",
  model: "none",
  content: { type: "text", text: "Yes." },
}));
await client.connect(transport);
print({ result: client.getServerVersion() });

for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...parameters] = JSON.parse(line);
  try {
    print({ result: (await client[method](...parameters)) ?? null });
  } catch (problem) {
    print({ error: String(problem) });
  }
}
await client.close();
