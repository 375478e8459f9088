/** Style sheets as text, which the build minifies. Sizes are in px, since the page sets what a rem is. */

/** Colours and controls, shared with the pair page. */
export const CONTROLS = /* css */ `
.frame {
  --ink: #1a1d27; --dim: #5b6272; --paper: #fff; --well: #f3f4f8; --line: #d9dce5;
  --main: #4f46e5; --good: #15803d; --warn: #a14e06; --bad: #c22626;
  color-scheme: light dark;
  color: var(--ink);
  font: 14px/1.45 system-ui, sans-serif;
  overflow-wrap: anywhere;
}
@media (prefers-color-scheme: dark) {
  .frame {
    --ink: #eceef4; --dim: #a3aabb; --paper: #1a1d27; --well: #262a38; --line: #3d4356;
    --main: #a5b0ff; --good: #4ade80; --warn: #fbbf24; --bad: #ff8f8f;
  }
}
* { box-sizing: border-box; margin: 0; min-width: 0; }
:focus-visible { outline: 2px solid var(--main); outline-offset: 1px; }
[hidden] { display: none !important; }
button, input, select, textarea {
  font: inherit;
  color: inherit;
  background: var(--paper);
  border: 1px solid var(--line);
  border-radius: 8px;
  padding: 7px 10px;
}
button, summary { cursor: pointer; font-weight: 600; }
button:hover { filter: brightness(.95); }
:disabled { opacity: .5; }
input, select, textarea, form > button { width: 100%; }
textarea {
  display: block;
  margin: 8px 0;
  max-height: min(230px, 30vh);
  overflow: auto;
  background: var(--well);
  font: 12px/1.45 ui-monospace, monospace;
  white-space: break-spaces;
  resize: none;
  field-sizing: content;
}
.main { background: var(--main); border-color: var(--main); color: var(--paper); }
.row { display: flex; gap: 8px; align-items: center; }
.row > * { flex: none; }
.row > :first-child { flex: 1; }
.note, label { color: var(--dim); font-size: 13px; }
label > * { display: block; margin: 2px 0 10px; color: var(--ink); font-size: 14px; height: 36px; }
.warn { color: var(--warn); }
.code { margin: 8px 0; font: 600 34px/1.45 ui-monospace, monospace; letter-spacing: 4px; text-align: center; }
`;

/** The page's own rules reach the host element, and only an important rule in here outranks them. */
export const BADGE = /* css */ `
:host { all: initial !important; display: contents !important; }
:host::before, :host::after { display: none !important; }
.frame {
  position: fixed;
  z-index: 2147483647;
  inset: auto var(--pagewire-right, 12px) var(--pagewire-bottom, 12px) auto;
  display: flex;
  flex-direction: column-reverse;
  align-items: flex-end;
  gap: 8px;
  max-height: calc(100% - 12px - var(--pagewire-bottom, 12px));
  padding: 0;
  border: 0;
  background: none;
  overflow: visible;
  direction: ltr;
  pointer-events: none;
}
.raised { --pagewire-bottom: 96px; }
dialog { display: contents; visibility: visible; }
dialog[open] { display: block; padding: 0; border: 0; }
::backdrop { background: none; }
@media print { .frame { display: none; } }
@media (pointer: coarse) { input { font-size: 16px !important; } }
section, .badge {
  pointer-events: auto;
  background: var(--paper);
  border: 1px solid var(--line);
  border-radius: 18px;
  box-shadow: 0 6px 24px #0003;
}
section { display: flex; flex-direction: column; width: min(390px, 100vw - 24px); min-height: 0; padding: 14px 16px; }
section > * { flex: none; }
/* Only this part scrolls, so the heading and the buttons stay. */
.body { flex: 0 1 auto; min-height: 0; margin: 0 -16px; padding: 0 16px 2px; overflow: auto; overscroll-behavior: contain; outline-offset: -2px; }
.panel { order: 1; flex-shrink: 9999; min-height: 70px; outline: 0; }
.question { max-height: 560px; border-color: var(--warn); }
.question > .row { align-items: baseline; }
.question h2 { max-height: 3em; overflow: auto; font-size: 17px; }
.question .warn { font-size: 12px; }
.question .body > * { margin-top: 4px; }
@media (max-height: 480px) {
  section { width: min(560px, 100vw - 24px); padding-block: 10px; }
  .panel:has(~ .question), .question ~ .panel { display: none; }
}
.badge { flex: none; display: flex; align-items: center; gap: 7px; height: 36px; padding: 0 12px 0 10px; font-size: 13px; --dot: var(--dim); }
.badge::before { content: ""; width: 14px; height: 14px; border: 4px solid var(--dot); border-radius: 8px; box-sizing: border-box; }
[data-state=shared] { --dot: var(--good); }
[data-state=working], [data-state=resting] { --dot: var(--main); }
[data-state=asking], [data-state=away], [data-state=ended], [data-state=held], [data-state=signed-out], [data-state=waiting] { --dot: var(--warn); border-color: var(--warn); }
@media (prefers-reduced-motion: no-preference) {
  [data-state=asking]::before { animation: pulse .7s infinite alternate; }
}
@keyframes pulse { to { opacity: .3; } }
.spoken { position: absolute; width: 1px; height: 1px; overflow: hidden; opacity: 0; }
h2, h3 { font-size: 15px; }
small { color: var(--dim); font-size: 12px; }
code { font: 12px ui-monospace, monospace; }
.plain { padding: 4px; border: 0; background: none; color: var(--main); font-size: 13px; }
.shut { width: 32px; color: var(--dim); font: 22px/24px system-ui; }
.bad, .error, .denied { color: var(--bad); }
.ok { color: var(--good); }
.part { margin-top: 12px; padding-top: 12px; border-top: 1px solid var(--line); }
.body > .warn:not(:empty) { margin-top: 8px; }
form > p { margin-top: 4px; }
.tools, .arguments, .held { margin: 10px 0; padding: 10px 12px; border-radius: 10px; background: var(--well); }
:is(.tools, .arguments) h3 { color: var(--dim); font-size: 12px; }
.tool { display: grid; grid-template-columns: 1fr auto; gap: 0 8px; align-items: baseline; margin-top: 6px; }
.tool p { grid-column: span 2; display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow: hidden; }
.tool.read b { color: var(--dim); text-decoration: line-through; }
.tool.full small { color: var(--warn); }
.tools > div { max-height: clamp(110px, 100vh - 520px, 300px); margin-right: -8px; padding-right: 8px; overflow: auto; }
/* Who is signed in must not push the button that shares off a small screen. */
.body:has(.account:not([hidden])) .tools > div { max-height: clamp(80px, 100vh - 610px, 300px); }
.held { margin-bottom: 0; border: 1px solid var(--warn); }
.ways, .answers { display: flex; flex-wrap: wrap; gap: 6px; margin-top: 8px; }
.answers > * { flex: auto; }
.ways > * { flex: 1; background: var(--well); border-color: #0000; }
.ways > [aria-expanded=true] { border-color: var(--main); color: var(--main); }
.ways + * > * { margin-top: 10px; }
canvas { display: block; width: 228px; margin: 0 auto 8px; border-radius: 8px; image-rendering: pixelated; }
.long summary { display: inline; font-weight: inherit; }
.long:not([open]) summary::after { content: "…"; padding: 0 6px; border-radius: 6px; background: var(--well); color: var(--main); }
.question .arguments { margin: 8px 0 0; }
.arguments h3:not(:first-child) { margin: 10px 0 6px; padding-top: 8px; border-top: 1px solid var(--line); }
dt { color: var(--dim); font-size: 13px; }
dt b { display: inline-block; max-width: 100%; }
dt b::first-letter { text-transform: uppercase; }
dd + dt { margin-top: 8px; }
dd { white-space: break-spaces; }
.lines { display: block; padding: 4px 8px; border: 1px solid var(--line); border-radius: 6px; background: var(--paper); }
dd dl { padding-left: 10px; border-left: 2px solid var(--line); }
dd ol { padding-left: 26px; }
dd li + li { margin-top: 4px; }
li::marker { color: var(--dim); font-size: 12px; }
i { color: var(--main); font-style: normal; font-weight: 600; }
mark { padding: 0 2px; border-radius: 4px; background: var(--warn); color: var(--paper); font: 12px ui-monospace, monospace; direction: ltr; unicode-bidi: isolate; }
.later { display: block; content-visibility: auto; contain-intrinsic-height: auto 3000px; }
.part > ol { max-height: 230px; padding: 0; overflow: auto; }
ol:empty::before { content: attr(data-empty); color: var(--dim); }
.part li { display: grid; grid-template-columns: 1fr auto; gap: 0 8px; margin-top: 8px; }
`;
