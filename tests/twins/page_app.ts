/** Runs the page script's session on fake time, with a fake network and a fake server. `python_app.py` is its twin. */

import { createInterface } from "node:readline";
import { setImmediate as settle } from "node:timers/promises";
import { RelaySession } from "../../page_script/src/session.ts";
import { Failure } from "../../page_script/src/wire/failures.ts";

const GRAIN = 125;

/** The session's clock, transport and backend, and the commands that a test can give. */
class World {
  name = "websocket" as const;
  timedOut = "timed out";
  time = 1_800_000_000_000;
  uptime = 0;
  timers = new Set();
  events = [];
  tools = {};
  peers = [];
  faults = new Set();
  listener;
  session;

  failIfTold(part) {
    if (this.faults.delete(part)) throw Object.assign(Error(`broken ${part}`), { name: "RuntimeError" });
  }

  now() {
    this.failIfTold("clock");
    return this.time;
  }

  steady() {
    return this.time;
  }

  callLater(delay, callback) {
    const timer = { due: this.uptime + Math.ceil(Math.round(delay) / GRAIN) * GRAIN, callback };
    this.timers.add(timer);
    return () => this.timers.delete(timer);
  }

  connect(listener) {
    this.failIfTold("connect");
    this.listener = listener;
    this.events.push(["connect"]);
    return {
      send: (frame) => {
        this.failIfTold("send");
        this.events.push(["frame", frame]);
      },
      close: () => {
        this.listener = undefined;
        this.events.push(["disconnect"]);
      },
    };
  }

  open(deliver) {
    const number = this.peers.push(deliver) - 1;
    return {
      send: (message) => {
        this.failIfTold("server");
        this.events.push(["server", number, structuredClone(message)]);
      },
      close: () => {
        this.peers[number] = undefined;
        this.events.push(["hangup", number]);
      },
    };
  }

  async target(name) {
    this.failIfTold("lookup");
    if (!this.tools[name]) throw new Failure("no_tool", `There is no ${name}.`);
    const { seal } = this.tools[name];
    return { tool: this.tools[name], origin: "", preview: seal && (async () => ({ seal })) };
  }

  spawn(name, work) {
    work.then(
      (result) => this.events.push(["done", name, result?.token ?? result ?? null]),
      () => this.events.push(["failed", name]),
    );
  }

  async load() {
    let saved: unknown;
    if (this.session) {
      this.session.suspend("The app was closed.");
      await settle();
      // A Python session leaves its activity for the shell to keep.
      saved = JSON.parse(JSON.stringify({ ...this.session.snapshot(), activity: [] }));
      this.timers.clear();
    }
    this.session = new RelaySession({ relay: "http://127.0.0.1", backend: this, transport: this, clock: this });
    this.session.restore(saved);
    this.session.tick();
    this.session.link.start();
  }

  async wait(milliseconds) {
    const end = this.uptime + milliseconds;
    for (;;) {
      const [timer] = [...this.timers].sort((a, b) => a.due - b.due);
      const until = Math.min(timer?.due ?? end, end);
      this.time += until - this.uptime;
      this.uptime = until;
      if (!(timer?.due <= end)) return;
      this.timers.delete(timer);
      timer.callback();
      await settle();
    }
  }

  async run(command, first, second, third) {
    const { session } = this;
    const share = session?.shares.find(({ token }) => token === first);
    const question = session?.context.questions.waiting[first];
    await {
      load: () => this.load(),
      wait: () => this.wait(first),
      sleep: () => Object.assign(this, { time: this.time + first }),
      opened: () => this.listener.opened(),
      closed: () => this.listener.closed("broke"),
      frame: () => this.listener.received(first),
      tools: () => Object.assign(this, { tools: first }),
      deliver: () => this.peers[first]?.(second, third ?? undefined),
      break: () => this.faults.add(first),
      share: () => this.spawn("share", session.share({ access: first, expiresIn: second })),
      extend: () => this.spawn("extend", share.extend(second)),
      revoke: () => this.spawn("revoke", share.revoke()),
      code: () => this.spawn("code", share.code()),
      answer: () => question.answer(second),
      tamper: () => Object.assign(question.arguments, { tampered: true }),
      pause: () => Object.assign(session.context, { paused: first }),
      stop: () => session.stop(),
      wake: () => session.link.announce(),
    }[command]();
    await settle();
  }

  report() {
    const { link, shares, context } = this.session;
    return {
      events: this.events.splice(0),
      state: link.state,
      problem: link.problem ?? null,
      shares: shares.map(({ token }) => token),
      memories: this.session.snapshot().shares.map(({ channels }) => channels.map(([name]) => name)),
      questions: context.questions.waiting.map((question) =>
        question.kind === "pair" ? [question.check] : [question.tool, question.arguments],
      ),
      activity: context.activity.entries.map(({ name, outcome, fate }) => [name, outcome, fate ?? null]),
      working: context.activity.working,
    };
  }
}

let world: World;
let ids = 0;
Math.random = () => 0.5;
crypto.getRandomValues = (bytes) => {
  new DataView(bytes.buffer).setUint32(0, ++ids, true);
  return bytes;
};
console.error = () => world.events.push(["logged"]);
console.warn = () => {};

for await (const line of createInterface({ input: process.stdin })) {
  let command = JSON.parse(line);
  if (command[0] === "begin") [world, ids, command] = [new World(), 0, ["load"]];
  await world.run(...command);
  console.log(JSON.stringify(world.report()));
}
