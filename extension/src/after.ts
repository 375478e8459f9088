/** Runs in the page's own world after the page script, and joins it to the shell. */

(window as { Pagewire?: { connect(): Promise<unknown> } }).Pagewire?.connect().catch(() => {});
