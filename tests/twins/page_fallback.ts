/** Runs the page script's choice of transport on fake time. `Choice` in `test_fallback.py` is its twin. */

import { readFileSync } from "node:fs";
import { fallbackTransport } from "../../page_script/src/fallback.ts";

function run(steps) {
  const [timers, live] = [new Set(), {}];
  let [now, events, connection] = [0, [], undefined];
  const clock = {
    callLater(delay, callback) {
      const timer = { due: now + delay, callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  };
  const fake = (name) => ({
    name,
    connect(listener) {
      live[name] = listener;
      events.push(`connect ${name}`);
      return {
        send: (frame) => events.push(`send ${name} ${frame.trim()}`),
        close() {
          delete live[name];
          events.push(`close ${name}`);
        },
      };
    },
  });
  const transport = fallbackTransport(fake("socket"), fake("https"), clock);
  const dial = () => {
    connection?.close();
    connection = transport.connect({
      opened: () => events.push(`opened ${transport.name}`),
      received: (frame) => events.push(`received ${frame}`),
      closed(problem, final) {
        events.push(`closed ${problem}${final ? " for good" : ""}`);
        connection.close();
        connection = undefined;
      },
    });
  };
  const commands = {
    dial,
    send: () => connection?.send("frame"),
    open: (name) => live[name]?.opened(),
    frame: (name) => live[name]?.received(name),
    fail: (name) => live[name]?.closed(name),
    refuse: (name) => live[name]?.closed(name, true),
    wait(seconds) {
      for (const end = now + seconds * 1000; now < end; ) {
        now += 500;
        for (const timer of [...timers]) if (timer.due <= now && timers.delete(timer)) timer.callback();
      }
    },
  };
  return steps.map(([command, argument]) => {
    events = [];
    commands[command](argument);
    return events;
  });
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(run)));
