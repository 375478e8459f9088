/** The portal's style sheet, after the badge's colours and controls. */

export const PORTAL = /* css */ `
:host { display: block; height: 100%; min-height: 420px; }
.frame { display: flex; flex-direction: column; height: 100%; min-height: inherit; background: var(--paper); text-align: start; }
.frame > * { flex: none; }
[role=tablist] { display: flex; gap: 2px; padding: 6px 8px 0; overflow-x: auto; background: var(--well); scrollbar-width: thin; }
[role=tab] { flex: none; display: flex; gap: 8px; align-items: center; max-width: 220px; height: 38px; padding: 0 14px; border: 0; border-radius: 10px 10px 0 0; background: none; color: var(--dim); outline-offset: -2px; }
[role=tab] span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
[role=tab][aria-selected=true] { background: var(--paper); color: var(--ink); box-shadow: 0 2px var(--main) inset; }
#tab-home { position: sticky; left: 0; z-index: 1; }
#tab-home[aria-selected=true] { box-shadow: 0 2px var(--main) inset, -12px 0 0 2px var(--well); }
#tab-home[aria-selected=false] { border-radius: 0; background: var(--well); box-shadow: -8px 0 var(--well), 1px 0 var(--line); }
[data-status]::before { content: ""; flex: none; box-sizing: border-box; width: 8px; height: 8px; border-radius: 4px; background: var(--warn); }
[data-status=ready]::before { background: var(--good); }
[data-status=loading]::before, [data-status=no_tools]::before { border: 2px solid var(--dim); background: none; }
.bar { display: flex; gap: 2px; align-items: center; padding: 6px 8px; border-bottom: 1px solid var(--line); }
.bar input { flex: 1; height: 36px; padding: 0 14px; border-color: #0000; border-radius: 18px; background: var(--well); text-overflow: ellipsis; }
.bar input::placeholder { color: var(--dim); }
.bar button { flex: none; display: grid; place-items: center; width: 36px; height: 36px; padding: 0; border: 0; color: var(--dim); }
svg { width: 18px; height: 18px; fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
.notice { display: flex; flex-wrap: wrap; gap: 6px 12px; align-items: center; padding: 8px 14px; border-bottom: 1px solid var(--line); border-left: 4px solid var(--warn); background: var(--well); }
.notice p { flex: 1 1 200px; }
.pages { flex: 1; position: relative; }
.pages > * { position: absolute; inset: 0; }
/* A hidden page keeps its size, since its tools may measure it. */
.pages > [inert] { visibility: hidden; }
iframe { display: block; width: 100%; height: 100%; border: 0; background: #fff; color-scheme: normal; }
.apps { overflow: auto; padding: 24px max(16px, 50% - 450px) 64px; }
h2 { font-size: 20px; }
ul { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(250px, 100%), 1fr)); gap: 12px; margin-top: 16px; padding: 0; list-style: none; }
li button { display: grid; grid-template-columns: 44px 1fr; gap: 0 12px; align-content: center; align-items: center; width: 100%; height: 100%; padding: 14px; border-radius: 14px; text-align: start; }
li i { grid-row: span 2; display: grid; place-items: center; height: 44px; border-radius: 12px; background: var(--main); color: var(--paper); font-size: 20px; font-style: normal; }
li .note { font-weight: 400; }
.spoken { position: absolute; width: 1px; height: 1px; overflow: hidden; opacity: 0; }
@media (pointer: coarse) {
  .bar input { font-size: 16px; }
  [role=tab], .bar button { height: 44px; }
  .bar button { width: 40px; }
}
@media (forced-colors: active) { [role=tab][aria-selected=true] { border-top: 3px solid; } }
`;
