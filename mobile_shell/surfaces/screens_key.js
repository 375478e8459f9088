// Runs first in the side panel's frame. It gets the screens' key from the panel, and says it first on each socket.

addEventListener("message", function take({ source, data: key }) {
  if (source !== parent || source === window) return;
  removeEventListener("message", take);
  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      this.addEventListener("open", () => this.send(key));
    }
  };
  import("./start.js");
});
parent.postMessage("key?", "*");
