import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const NOTES = "notes://all";
const notes = [];

// A server takes one transport, so the page's own client and each host get their own. The notes are outside it.
function makeServer() {
  const server = new McpServer(
    { name: "notes", version: "1.0.0" },
    { capabilities: { resources: { subscribe: true } } },
  );

  server.registerTool(
    "add_note",
    { description: "Add a note to the list.", inputSchema: z.object({ text: z.string().min(1) }) },
    ({ text }) => {
      notes.push(text);
      document.querySelector("ul").append(Object.assign(document.createElement("li"), { textContent: text }));
      connecting.then((session) =>
        session.notify({ method: "notifications/resources/updated", params: { uri: NOTES } }),
      );
      return { content: [{ type: "text", text: `Added note ${notes.length}.` }] };
    },
  );

  server.registerResource("notes", NOTES, { description: "Every note, one a line." }, () => ({
    contents: [{ uri: NOTES, mimeType: "text/plain", text: notes.join("\n") }],
  }));

  server.registerPrompt("summarize", { description: "Sum up the notes." }, () => ({
    messages: [{ role: "user", content: { type: "text", text: `Sum up these notes:\n${notes.join("\n")}` } }],
  }));

  return server;
}

const connecting = Pagewire.connect({ serve: (transport) => serveStdio(makeServer, { transport }) });

// The page's form goes through MCP too, so a person and an agent take the same path.
const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
const client = new Client({ name: "notes-page", version: "1.0.0" });
const ready = Promise.all([makeServer().connect(serverEnd), client.connect(clientEnd)]);

const form = document.querySelector("form");
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await ready;
  await client.callTool({ name: "add_note", arguments: { text: form.text.value } });
  form.reset();
});
