/** The bodies of a link over plain HTTPS: frames, each followed by a character that JSON cannot hold unescaped. */

const END = "\x1e";

/** The frames that a request may carry after its first. */
export const MAX_BATCH = 32;

export const join = (frames: string[]): string => [...frames, ""].join(END);

/** Returns a function that finds the frames in a body, however that is cut into pieces. */
export function batchReader(): (piece: Uint8Array) => string[] {
  const decoder = new TextDecoder();
  let unfinished = "";
  return (piece) => {
    const frames = (unfinished + decoder.decode(piece, { stream: true })).split(END);
    unfinished = frames.pop() as string;
    return frames;
  };
}

export const sizeOf = (frames: string[]): number => frames.reduce((sum, { length }) => sum + length, 0);

/** The first frames, as many as one request takes and `room` holds, and at least one. */
export function nextBatch(frames: string[], room: number): string[] {
  const batch = frames.slice(0, MAX_BATCH);
  while (batch.length > 1 && sizeOf(batch) > room) batch.pop();
  return batch;
}
