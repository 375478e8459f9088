/** What the three sample pages have in common: the back end, the list, the form and signing in. */

export const TEXT = { type: "string" };
export const DATE = { type: "string", format: "date" };

const short = new Intl.DateTimeFormat("en", { weekday: "short", day: "numeric", month: "short", timeZone: "UTC" });

/** Calls the page's own back end, with the user's cookie. A refusal is thrown in the back end's words. */
export async function api(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body && post);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function days({ start, end }) {
  return short.formatRange(new Date(start), new Date(end));
}

export function row(title, detail, ...marks) {
  return element("li", "", element("div", "", element("b", "", title), element("p", "detail", detail)), ...marks);
}

export function tag(word) {
  return element("span", `tag ${word}`, word);
}

/** Runs what the user asked for, and writes how it went in `status`. */
export async function report(status, action) {
  try {
    Object.assign(status, { textContent: await action(), className: "done" });
  } catch (error) {
    Object.assign(status, { textContent: error.message, className: "refused" });
  }
}

/** The page's list and form. The form and the tools both go through `load` and `add`. */
export class Records {
  #records = new Map();
  #toRow;
  #onDraw;

  constructor(toRow, onDraw) {
    this.#toRow = toRow;
    this.#onDraw = onDraw;
    const form = document.querySelector("form");
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      report(form.querySelector("[role=status]"), async () => {
        const { id } = await this.add(Object.fromEntries([...new FormData(form)].filter(([, value]) => value)));
        form.reset();
        return `Saved as ${id}.`;
      });
    });
    this.load();
  }

  load = async () => {
    const records = await api("/api/records");
    for (const record of records) this.#records.set(record.id, record);
    this.draw();
    return records;
  };

  add = async (fields) => this.show(await api("/api/records", fields));

  show(record) {
    this.#records.set(record.id, record);
    this.draw(record);
    return { id: record.id, status: record.status ?? "saved" };
  }

  draw(fresh) {
    const records = [...this.#records.values()].reverse();
    const rows = records.map(this.#toRow);
    rows[records.indexOf(fresh)]?.classList.add("fresh");
    document.querySelector("#records").replaceChildren(...rows);
    this.#onDraw?.(records);
  }
}

/** A `document.modelContext` tool. */
export function tool({ name, description, required = {}, optional = {}, readOnly, execute }) {
  const names = Object.keys(required);
  const inputSchema = { type: "object" };
  if (names.length) Object.assign(inputSchema, { properties: { ...required, ...optional }, required: names });
  const title = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  return { name, title, description, inputSchema, execute, ...(readOnly && { annotations: { readOnlyHint: true } }) };
}

for (const button of document.querySelectorAll("[data-login]")) {
  button.addEventListener("click", async () => {
    await api("/login", { user: button.dataset.login || null });
    location.reload();
  });
}
