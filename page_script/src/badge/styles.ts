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
button, input, select, textarea, pre {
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
textarea, pre {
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
@media print { .frame { display: none; } }
@media (pointer: coarse) { input { font-size: 16px !important; } }
section, .badge {
  pointer-events: auto;
  background: var(--paper);
  border: 1px solid var(--line);
  border-radius: 18px;
  box-shadow: 0 6px 24px #0003;
}
section { width: min(380px, 100vw - 24px); padding: 16px; overflow: auto; overscroll-behavior: contain; }
.panel { order: 1; flex-shrink: 9999; outline: 0; }
.question { border-color: var(--warn); }
.badge { flex: none; display: flex; align-items: center; gap: 8px; height: 36px; padding: 0 10px; --dot: var(--dim); }
.badge::before { content: ""; width: 14px; height: 14px; border: 4px solid var(--dot); border-radius: 8px; box-sizing: border-box; }
[data-state=connected] { --dot: var(--good); }
[data-state=working] { --dot: var(--main); }
[data-state=asking], [data-state=reconnecting] { --dot: var(--warn); }
@media (prefers-reduced-motion: no-preference) {
  [data-state$=king]::before { animation: pulse .7s infinite alternate; }
}
@keyframes pulse { to { opacity: .3; } }
.spoken { position: absolute; width: 1px; height: 1px; overflow: hidden; opacity: 0; }
h2, h3 { font-size: 15px; }
.plain { padding: 4px; border: 0; background: none; color: var(--main); font-size: 13px; }
.shut { width: 32px; color: var(--dim); font: 22px/24px system-ui; }
.bad, .error, .denied { color: var(--bad); }
.ok { color: var(--good); }
.card, details { margin-top: 12px; padding-top: 12px; border-top: 1px solid var(--line); }
form > p { margin: 4px 0 10px; }
.ways, .answers { display: flex; flex-wrap: wrap; gap: 6px; margin-top: 8px; }
.ways > *, .answers > * { flex: auto; }
.ways > * { flex: 1; background: var(--well); border-color: #0000; }
.ways > [aria-expanded=true] { border-color: var(--main); color: var(--main); }
.ways + * > * { margin-top: 10px; }
canvas { display: block; width: 228px; margin: 0 auto 8px; border-radius: 8px; image-rendering: pixelated; }
.tool { color: var(--main); font: 600 15px/1.45 ui-monospace, monospace; }
.later { display: block; content-visibility: auto; contain-intrinsic-height: auto 3000px; }
ol { max-height: 230px; padding: 0; overflow: auto; }
ol:empty::before { content: attr(data-empty); color: var(--dim); }
li { display: grid; grid-template-columns: 1fr auto; gap: 0 8px; margin-top: 8px; }
`;
