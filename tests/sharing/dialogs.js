// One modal of each library. `openModal` opens it, and `isOpen` says whether it still is.
import * as Dialog from "@radix-ui/react-dialog";
import Modal from "bootstrap/js/src/modal.js";
import { createFocusTrap } from "focus-trap";
import { createElement as h } from "react";
import { createRoot } from "react-dom/client";

function add(html, parent = document.body) {
  const holder = parent.appendChild(document.createElement("div"));
  holder.innerHTML = html;
  return holder.firstChild;
}

const FIELD = '<input id="draft">';
const COVER = { position: "fixed", inset: 0, zIndex: 2147483647, background: "#0008" };

function native(parent) {
  const dialog = add(`<dialog style="transform: scale(.9); overflow: hidden">${FIELD}</dialog>`, parent);
  dialog.addEventListener("click", () => dialog.close());
  dialog.showModal();
  return () => dialog.open;
}

async function fullscreen(html) {
  const element = add(html);
  await element.requestFullscreen();
  element.querySelector("input")?.focus();
  return () => document.fullscreenElement === element;
}

const modals = {
  native: () => native(),
  "native, in a shadow root": () => native(add("<div></div>").attachShadow({ mode: "open" })),
  radix() {
    const content = h(
      Dialog.Content,
      { style: { ...COVER, inset: 100 } },
      h(Dialog.Title),
      h("input", { id: "draft" }),
    );
    const portal = h(Dialog.Portal, null, h(Dialog.Overlay, { style: COVER }), content);
    createRoot(add("<div></div>")).render(h(Dialog.Root, { defaultOpen: true }, portal));
    return () => !!document.querySelector("#draft");
  },
  bootstrap() {
    const element = add(`<div class="modal" tabindex="-1"><div class="modal-dialog">${FIELD}</div></div>`);
    Object.assign(element.style, COVER);
    new Modal(element).show();
    element.querySelector("input").focus();
    return () => element.classList.contains("show");
  },
  "focus-trap"() {
    const trap = createFocusTrap(add(`<div>${FIELD}</div>`)).activate();
    return () => trap.active;
  },
  fullscreen: () => fullscreen(`<div>${FIELD}</div>`),
  "fullscreen frame": () => fullscreen("<iframe></iframe>"),
  "fullscreen video": () => fullscreen("<video></video>"),
};

window.openModal = async (name) => {
  window.isOpen = await modals[name]();
};
