import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { connect, navigationTool } from "pagewire";
import { createApp, h, onMounted, onUnmounted, reactive } from "vue";
import { createRouter, createWebHashHistory, RouterLink, RouterView } from "vue-router";
import { z } from "zod";

const connecting = connect({ relay: "http://127.0.0.1:8765" });
const expenses = reactive([]);

/** Serves a component's tools for as long as it is mounted. */
function serveWhileMounted(name, register) {
  let detaching;
  onMounted(() => {
    detaching = connecting.then((session) => session.attach(() => register(new McpServer({ name, version: "1.0.0" }))));
  });
  onUnmounted(() => detaching.then((detach) => detach()));
}

const text = (words) => ({ content: [{ type: "text", text: words }] });
const list = (title, rows) => [
  h("h1", title),
  h(
    "ul",
    rows.map(({ what, amount, approved }) => h("li", `${what}: ${amount}${approved ? ", approved" : ""}`)),
  ),
];

const Expenses = {
  setup() {
    serveWhileMounted("expenses", (server) => {
      const inputSchema = { what: z.string(), amount: z.number().positive() };
      server.registerTool("add_expense", { description: "File an expense.", inputSchema }, (expense) =>
        text(`Filed as number ${expenses.push(expense)}.`),
      );
      return server;
    });
    return () => list("Expenses", expenses);
  },
};

const Approvals = {
  setup() {
    serveWhileMounted("approvals", (server) => {
      const inputSchema = { number: z.number().int() };
      server.registerTool("approve_expense", { description: "Approve an expense.", inputSchema }, ({ number }) => {
        const expense = expenses[number - 1];
        if (!expense) throw new Error(`There is no expense number ${number}.`);
        expense.approved = true;
        return text(`Approved ${expense.what}.`);
      });
      return server;
    });
    return () => list("Approvals", expenses);
  },
};

const routes = [
  { path: "/", component: Expenses, meta: { description: "File expenses.", tools: ["add_expense"] } },
  { path: "/approvals", component: Approvals, meta: { description: "Approve them.", tools: ["approve_expense"] } },
];
const router = createRouter({ history: createWebHashHistory(), routes });

document.modelContext.registerTool(
  navigationTool({ routes: routes.map(({ path, meta }) => ({ path, ...meta })), navigate: router.push }),
);

const link = (to, label) => h(RouterLink, { to }, () => label);
createApp(() => [h("nav", [link("/", "Expenses"), " · ", link("/approvals", "Approvals")]), h(RouterView)])
  .use(router)
  .mount("#app");
