/** How long an app waits for things, in milliseconds. */

/** Between checks of every deadline. */
export const TICK = 1000;
/** Between heartbeats while there are shares. It is four times as long without. */
export const HEARTBEAT = 60_000;
/** The age at which a socket is replaced. */
export const RENEW = 100 * 60_000;
/** Before an unanswered control frame is sent again. */
export const REPEAT = 2000;
/** Before a socket that answers nothing is replaced. */
export const SILENCE = 10_000;
/** Before a socket that has brought nothing is pinged. With `SILENCE`, it is less than a front waits. */
export const QUIET = 15_000;
/** Before plain HTTPS is tried beside a socket that has brought nothing. */
export const FALLBACK = 2000;
/** Before an attempt to connect, `share` or `code` gives up on the relay. */
export const RELAY = 20_000;
/** Before a question to the user becomes a refusal. Hosts give up and retry at 60 s. */
export const LAPSE = 50_000;
