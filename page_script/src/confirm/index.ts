/** The page that waits while a person lets a host in from their shell. The relay wrote a section for each state. */

import { lines } from "../pair/lines.ts";

interface News {
  state: string;
  check?: string;
  url?: string;
}

const { ticket, address = "" } = document.querySelector("main")?.dataset ?? {};

function show({ state, check, url }: News): void {
  for (const section of document.querySelectorAll("section")) {
    section.hidden = section.id !== state;
    if (section.hidden) continue;
    if (check) section.querySelector(".code")?.replaceChildren(check);
    if (url) section.querySelector("a")?.setAttribute("href", url);
  }
  // Replaced, so that going back does not ask the shell again.
  if (url) location.replace(url);
}

async function confirm(): Promise<void> {
  let waiting = true;
  show({ state: "looking" });
  try {
    const response = await fetch(address, { method: "POST", body: ticket ?? "" });
    for await (const news of lines<News>(response)) {
      if (!news.state) break;
      waiting = news.state === "asking" || news.state === "away";
      show(news);
    }
  } catch {
    // A lost network and a proxy's error page both leave it waiting.
  }
  if (waiting) show({ state: "broken" });
}

for (const button of document.querySelectorAll("button")) button.onclick = confirm;
void confirm();
