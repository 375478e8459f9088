/** The numbers that both ends of the protocol agree on. */

export const VERSION = 1;

export const MIB = 1024 * 1024;
export const MAX_REQUEST = 4 * MIB;
export const MAX_RESULT = 16 * MIB;
export const MAX_ENVELOPE = 64 * 1024;
export const MAX_SHARES = 100;
export const MAX_AUDITED = 128;

export const MAX_CHUNK = 28_000;

export const WINDOW = 32;
export const ACK_EVERY = 8;
