/** Reads a response that is a stream of JSON lines. */

export async function* lines<T>(response: Response): AsyncGenerator<T> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let done = false; reader && !done; ) {
    const piece = await reader.read();
    done = piece.done;
    const whole = (rest + (piece.value ?? "\n")).split("\n");
    rest = whole.pop() ?? "";
    for (const line of whole) if (line.trim()) yield JSON.parse(line);
  }
}
