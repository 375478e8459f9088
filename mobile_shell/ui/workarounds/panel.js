// For the shell's page in the extension's side panel, which people close and open all day.
// Flet finds its session again by an id in the tab's storage, and a panel's goes when it is closed. Kept here, the id
// brings back the same window, with its place, its dialogs and a chat that is still running.

import "./focus.js";

const KEY = "_flet_session_id";

const kept = localStorage.getItem(KEY);
if (kept) sessionStorage.setItem(KEY, kept);
addEventListener("pagehide", () => localStorage.setItem(KEY, sessionStorage.getItem(KEY) ?? ""));
