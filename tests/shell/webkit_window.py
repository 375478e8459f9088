"""WebKitGTK views that behave as webview_flutter's do on iOS. `engines.py` runs this, in the system's Python.

The two speak in lines of JSON over a socket: `[command, view, values…]` down, and `[Flet's event, view, value]` up.
"""

import json
import socket
import sys
import threading

import gi

gi.require_versions({"Gtk": "3.0", "WebKit2": "4.1"})
from gi.repository import GLib, Gtk, WebKit2  # noqa: E402

# Every frame can reach the handler. Only the main frame's console leads there, with each argument cut.
ALIAS = "window.fltConsoleMessage = webkit.messageHandlers.fltConsoleMessage"
CONSOLE = """
for (const level of ["log", "info", "warn", "error", "debug"]) {
  const print = console[level];
  console[level] = (...values) => {
    const message = values.map((value) => String(value).slice(0, 3000)).join(", ");
    webkit.messageHandlers.fltConsoleMessage.postMessage(JSON.stringify({ level, message }));
    print(...values);
  };
}
"""

shell = socket.socket(socket.AF_UNIX)
shell.connect(sys.argv[1])
context = WebKit2.WebContext.new_ephemeral()
refusing = WebKit2.NetworkProxySettings.new(f"http://127.0.0.1:{sys.argv[2]}", ["127.0.0.1"])
context.get_website_data_manager().set_network_proxy_settings(WebKit2.NetworkProxyMode.CUSTOM, refusing)
views = {}


class View:
    def __init__(self, key, url, prevented):
        self._key, self._prevented, self._failed = key, tuple(prevented), False
        self._wanted = self._committed = None
        content = WebKit2.UserContentManager()
        content.register_script_message_handler("fltConsoleMessage")
        content.connect("script-message-received", self._posted)
        frames = WebKit2.UserContentInjectedFrames
        for source, where in ((ALIAS, frames.ALL_FRAMES), (CONSOLE, frames.TOP_FRAME)):
            content.add_script(WebKit2.UserScript(source, where, WebKit2.UserScriptInjectionTime.START))
        view = self.view = WebKit2.WebView(web_context=context, user_content_manager=content)
        view.connect("notify::uri", lambda *_: self._emit("url_change", view.get_uri()))
        view.connect("notify::estimated-load-progress", self._progressed)
        view.connect("load-changed", self._changed)
        view.connect("load-failed", self._fail)
        view.connect("decide-policy", self._decide)
        self.window = Gtk.Window(default_width=400, default_height=500, child=view)
        self.window.show_all()
        view.load_uri(url)

    def _emit(self, event, value):
        shell.sendall(json.dumps([event, self._key, value]).encode() + b"\n")

    def _posted(self, _, result):
        self._emit("console_message", json.loads(result.get_js_value().to_string())["message"])

    def _progressed(self, view, _):
        self._emit("progress", int(view.get_estimated_load_progress() * 100))

    def _changed(self, view, stage):
        if stage == WebKit2.LoadEvent.STARTED:
            self._failed = False
            # WKWebView names an address from the start of its load, and GTK only once it is shown.
            self._emit("url_change", self._wanted)
            self._emit("page_started", self._wanted)
        elif stage == WebKit2.LoadEvent.COMMITTED:
            self._committed = view.get_uri()
        elif stage == WebKit2.LoadEvent.FINISHED and not self._failed:
            self._emit("page_ended", view.get_uri())

    def _fail(self, view, stage, url, error):
        self._failed = True
        self._emit("url_change", self._committed)
        self._emit("web_resource_error", error.message)
        return True  # No error page.

    def _decide(self, view, decision, kind):
        """Every response is allowed, even one that cannot be shown. A new window's page takes this one's place."""
        if kind == WebKit2.PolicyDecisionType.RESPONSE:
            decision.use()
        elif (url := decision.get_navigation_action().get_request().get_uri()).startswith(self._prevented):
            decision.ignore()
        elif kind == WebKit2.PolicyDecisionType.NEW_WINDOW_ACTION:
            decision.ignore()
            view.load_uri(url)
        else:
            self._wanted = url
            decision.use()
        return True


def obey(command, key, *values):
    if command == "open":
        views[key] = View(key, *values)
    elif command == "clear":
        while views:
            views.popitem()[1].window.destroy()
    elif key not in views:
        return
    elif command == "run":
        views[key].view.evaluate_javascript(values[0], -1)
    elif command == "reload":
        views[key].view.reload()
    elif values[0] == "about:blank":
        views.pop(key).window.destroy()
    else:
        views[key].view.load_uri(values[0])


def read():
    for line in shell.makefile("rb"):
        GLib.idle_add(obey, *json.loads(line), priority=GLib.PRIORITY_DEFAULT)
    GLib.idle_add(Gtk.main_quit)


threading.Thread(target=read, daemon=True).start()
Gtk.main()
