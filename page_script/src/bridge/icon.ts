/** The page's icon, for the shell to show beside its name. */

const SIZE = 64;
const MAX_TRIED = 4;

/** A PNG as a data URL. Undefined if the page has no icon that a script may read. */
export async function pageIcon(): Promise<string | undefined> {
  const links = document.querySelectorAll<HTMLLinkElement>("link[rel~=icon],link[rel=apple-touch-icon]");
  for (const src of [...[...links].slice(0, MAX_TRIED).map(({ href }) => href), "/favicon.ico"]) {
    try {
      const image = Object.assign(document.createElement("img"), { crossOrigin: "anonymous" });
      // Not `decode`, which waits while the tab is hidden.
      await new Promise((onload, onerror) => Object.assign(image, { onload, onerror, src }));
      const canvas = Object.assign(document.createElement("canvas"), { width: SIZE, height: SIZE });
      canvas.getContext("2d", { willReadFrequently: true })?.drawImage(image, 0, 0, SIZE, SIZE);
      return canvas.toDataURL();
    } catch {
      // The next may do.
    }
  }
}
