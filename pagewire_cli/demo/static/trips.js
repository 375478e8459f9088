import { api, DATE, days, element, Records, report, row, TEXT, tag, tool } from "./page.js";

const form = document.querySelector("form");

function tripRow(trip) {
  const detail = [days(trip), trip.purpose, trip.flight].filter(Boolean).join(" · ");
  const marks = [tag(trip.status)];
  if (location.pathname === "/approvals" && trip.status === "pending") {
    const button = element("button", "", "Approve");
    const status = document.querySelector("#approval");
    button.addEventListener("click", () => report(status, async () => `Approved ${(await approve(trip)).id}.`));
    marks.push(button);
  }
  return row(trip.destination, detail, ...marks);
}

const trips = new Records(tripRow);

async function approve({ id }) {
  return trips.show(await api("/api/approvals", { id }));
}

function findFlights({ destination }) {
  return api(`/api/flights?${new URLSearchParams({ destination })}`);
}

form.elements.destination.addEventListener("input", async ({ target }) => {
  const destination = target.value;
  const { flights } = await findFlights({ destination });
  if (destination !== target.value) return;
  const select = form.elements.flight;
  select.replaceChildren(select.options[0]);
  for (const { flight, via, departs, price } of flights) {
    select.add(new Option(`${flight} · ${departs} · ${via ? `via ${via}` : "direct"} · €${price}`, flight));
  }
});

const ROUTES = {
  "/": [
    tool({
      name: "find_flights",
      description: "Find flights from home; prices in euros.",
      required: { destination: TEXT, date: DATE },
      readOnly: true,
      execute: findFlights,
    }),
    tool({
      name: "request_trip",
      description: "File a business trip for approval.",
      required: { destination: TEXT, start: DATE, end: DATE, purpose: TEXT },
      optional: { flight: TEXT, cabin: { type: "string", enum: ["economy", "business"] } },
      execute: trips.add,
    }),
  ],
  "/approvals": [
    tool({ name: "approve_trip", description: "Approve a pending trip.", required: { id: TEXT }, execute: approve }),
  ],
};

let route;

/** Draws the route in the address bar, and swaps the last route's tools for its own. */
function showRoute() {
  route?.abort();
  route = new AbortController();
  for (const each of ROUTES[location.pathname]) document.modelContext.registerTool(each, { signal: route.signal });
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
  }
  document.querySelector("#request").hidden = location.pathname !== "/";
  document.querySelector("#approval").textContent = "";
  trips.draw();
}

function navigate(path) {
  history.pushState(null, "", path);
  showRoute();
}

for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    navigate(link.pathname);
  });
}
addEventListener("popstate", showRoute);

document.modelContext.registerTool(
  tool({ name: "list_trips", description: "List trip requests.", readOnly: true, execute: trips.load }),
);
const routes = Object.entries(ROUTES).map(([path, tools]) => ({ path, tools: tools.map(({ name }) => name) }));
document.modelContext.registerTool(Pagewire.navigationTool({ routes, navigate }));
showRoute();
