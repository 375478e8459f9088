import { DATE, days, element, Records, row, TEXT, tag, tool } from "./page.js";

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

function drawWeeks(events) {
  const now = new Date();
  const sinceMonday = (now.getDay() + 6) % 7;
  const cells = Array.from({ length: 35 }, (_, index) => {
    const date = new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() - sinceMonday + index));
    const day = date.toISOString().slice(0, 10);
    const busy = events.filter(({ start, end }) => start <= day && day <= end);
    const bars = busy.slice(0, 2).map((event) => element("i", event.calendar, event.title));
    return element("div", index === sinceMonday ? "today" : "", element("span", "", date.getUTCDate()), ...bars);
  });
  document.querySelector("#weeks").replaceChildren(...WEEKDAYS.map((name) => element("small", "", name)), ...cells);
}

const events = new Records((event) => row(event.title, days(event), tag(event.calendar)), drawWeeks);

document.modelContext.registerTool(
  tool({ name: "list_events", description: "List the user's events.", readOnly: true, execute: events.load }),
);
document.modelContext.registerTool(
  tool({
    name: "add_event",
    description: "Add an all-day event.",
    required: { title: TEXT, start: DATE, end: DATE },
    optional: { calendar: { type: "string", enum: ["personal", "company"] } },
    execute: events.add,
  }),
);
