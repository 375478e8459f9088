// The shell's own page around the tabs' frames. It carries the bridge between them and Python, and reads none of it.
// A message on its socket is a wire's number, a space and the text. Wire 0 is this page itself.

// No page may navigate the shell, or another tab.
const SANDBOX =
  "allow-scripts allow-same-origin allow-forms allow-modals allow-downloads allow-popups " +
  "allow-popups-to-escape-sandbox allow-storage-access-by-user-activation";

const elsewhere = document.querySelector("main");
const frames = new Map();
const ports = new Map();
let socket;
let wires = 0;
let place = "";

const post = (wire, text) => socket.readyState === WebSocket.OPEN && socket.send(`${wire} ${text}`);
const tell = (...message) => post(0, JSON.stringify(message));

function hangUp(frame) {
  ports.get(frame.wire)?.close();
  ports.delete(frame.wire);
}

const commands = {
  open(id, url, origins) {
    const element = Object.assign(document.createElement("iframe"), { src: url, sandbox: SANDBOX, inert: true });
    element.title = new URL(url).host;
    element.onload = () => tell("finished", id);
    frames.set(id, { element, origins });
    document.body.append(element);
  },
  close(id) {
    const frame = frames.get(id);
    frames.delete(id);
    hangUp(frame);
    frame.element.remove();
  },
  show(id) {
    elsewhere.hidden = true;
    for (const [other, { element }] of frames) element.inert = other !== id;
  },
  title(text) {
    parent.document.title = text;
  },
  yield() {
    for (const id of frames.keys()) commands.close(id);
    elsewhere.hidden = false;
  },
  // Qt lays its views over this page, and nothing tells a frame that it was moved.
  measure() {
    place = "";
    commands.timer ??= setInterval(measure, 100);
    addEventListener("resize", measure);
  },
};

function measure() {
  const { x, y, width, height } = frameElement.getBoundingClientRect();
  const now = [x, y, width, height].map(Math.round);
  if (place !== `${now}`) tell("place", now);
  place = `${now}`;
}

addEventListener("message", ({ data, origin, source, ports: [port] }) => {
  const [id, frame] = [...frames].find(([, { element }]) => element.contentWindow === source) ?? [];
  // The script says this in a page that may not list the shell.
  if (data === "pagewire here" && frame?.origins.includes(origin)) return tell("unlisted", id, origin);
  if (data !== "pagewire" || !port || !frame?.origins.includes(origin)) return;
  const wire = ++wires;
  hangUp(frame);
  frame.wire = wire;
  ports.set(wire, port);
  port.onmessage = (event) => typeof event.data === "string" && post(wire, event.data);
  port.postMessage("");
  tell("joined", id, wire, origin);
});

function connect() {
  socket = new WebSocket(new URL("stage", location.href.replace("http", "ws")));
  socket.onmessage = ({ data }) => {
    const space = data.indexOf(" ");
    const wire = Number(data.slice(0, space));
    if (wire) return ports.get(wire)?.postMessage(data.slice(space + 1));
    const [name, ...values] = JSON.parse(data.slice(space + 1));
    commands[name](...values);
  };
  socket.onclose = () => {
    for (const id of frames.keys()) commands.close(id);
    setTimeout(connect, 2000);
  };
}

elsewhere.querySelector("button").onclick = () => tell("claim");
connect();
