// Hydrates the whole document, as Next.js and Remix do.
import { createElement as h, useEffect } from "react";
import { hydrateRoot } from "react-dom/client";

function Document({ done }) {
  useEffect(done, []);
  const head = h("head", null, h("title", null, "Served"));
  return h("html", null, head, h("body", null, h("p", null, "From the server")));
}

window.hydrate = () =>
  new Promise((resolve) => {
    const [served, errors] = [document.querySelector("p"), []];
    const done = () => void setTimeout(() => resolve({ errors, kept: served.isConnected }));
    hydrateRoot(document, h(Document, { done }), { onRecoverableError: (error) => errors.push(error.message) });
  });
