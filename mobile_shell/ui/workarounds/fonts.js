// For characters that its fonts lack, Flutter asks for slices of Google's Noto fonts, which need the internet.
// The shell has whole fonts. The first slice of a family gets the whole one, and the others get a small stand-in:
// Flutter would keep a copy of the whole for each slice, and asks again without end for one that fails.

const SLICE = /assets\/fonts\/(noto\w+)\/v\d+\//;
const STAND_IN = new URL("fonts/notosanshebrew", import.meta.url);
// Google's Noto Sans includes Devanagari. The Chinese font also has kana, traditional characters and common signs.
const SUBSTITUTES = {
  notocoloremoji: "notoemoji",
  notosans: "notosansdevanagari",
  notosanshk: "notosanssc",
  notosansjp: "notosanssc",
  notosansmath: "notosanssc",
  notosanssymbols2: "notosanssc",
  notosanstc: "notosanssc",
};

const { fetch } = window;
const loaded = new Set();

window.fetch = async (resource, ...options) => {
  const wanted = SLICE.exec(resource)?.[1];
  if (!wanted) return fetch(resource, ...options);
  const family = SUBSTITUTES[wanted] ?? wanted;
  const whole = !loaded.has(family) && loaded.add(family) && (await fetch(new URL(`fonts/${family}`, import.meta.url)));
  return whole?.ok && whole.headers.get("content-type").startsWith("font/") ? whole : fetch(STAND_IN);
};
