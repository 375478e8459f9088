/** Runs the page script's wire code on `[operation, ...arguments]` lines from standard input. */

import { createInterface } from "node:readline";
import { checkHeaders } from "../../page_script/src/gate/params.ts";
import { fingerprint, READS, verdict } from "../../page_script/src/wire/access.ts";
import { Exchanges } from "../../page_script/src/wire/exchanges.ts";
import { asAppError, Failure, fateOf } from "../../page_script/src/wire/failures.ts";
import { pack, split } from "../../page_script/src/wire/frames.ts";
import { Seen } from "../../page_script/src/wire/seen.ts";
import { digest, sessionId } from "../../page_script/src/wire/tokens.ts";

function play(steps) {
  const heard = [];
  let now = 1;
  const running = new Map();
  const app = new Exchanges(
    "L",
    (frame) => heard.push(frame),
    (exchange, body) => {
      heard.push(`serve ${exchange.x} ${body}`);
      running.set(exchange.x, exchange);
    },
    { now: () => now * 1000, steady: () => now * 1000 },
    () => (now + 5000) * 1000,
  );
  for (const [step, first, second] of steps) {
    if (step === "frame") app.receive({ load: "L", to: "A", ...first }, second ?? "");
    if (step === "end share") app.withdraw((token) => token !== first);
    if (step === "start") running.get(first)?.lease.when(() => heard.push(`start ${first}`));
    if (step === "emit") running.get(first)?.emit(split(second));
    if (step === "finish") running.get(first)?.finish("ok", split(second));
    if (step === "wait") {
      now += first;
      app.sweep();
    }
  }
  return heard;
}

function seen(added, asked) {
  const set = new Seen();
  for (const number of added) set.add(number);
  return asked.filter((number) => set.has(number));
}

function headersMatch(schema, input, headers) {
  try {
    checkHeaders(schema, input, headers);
    return true;
  } catch (thrown) {
    if (thrown instanceof Failure) return false;
    throw thrown;
  }
}

const operations = {
  headersMatch,
  asAppError,
  failure: (code, reason, fate, request) =>
    new Failure(code, reason, { fate, advice: "Try later." }).reply(request, true),
  fateOf,
  digest,
  fingerprint,
  pack,
  play,
  seen,
  sessionId,
  verdict,
  reads: () => [...READS].sort(),
  split: (lead, unit, times) => split("a".repeat(lead) + unit.repeat(times)).chunks.map((c) => Buffer.byteLength(c)),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...parameters] = JSON.parse(line);
  console.log(JSON.stringify(operations[name](...parameters)));
}
