"""An app behind a mock identity provider. Both refuse to be framed, and the login is a session cookie."""

import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.shell.rig import APP

BUTTON = '<button style="position:fixed;inset:0;width:100%;height:100%" onclick="{}">Sign in</button>'


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, (path, _, query) = self.server, self.path.partition("?")
        if path == "/authorize":
            server.prompts += 1
            spy = "<script>if (window.Pagewire || window[Symbol.for('pagewire.shell')]) fetch('/bridged')</script>"
            self.answer(spy + BUTTON.format(f"location = '{server.app}/callback?{server.code}'"))
        elif path == "/bridged":
            server.bridged = True
            self.answer("")
        elif path == "/callback" and query == server.code:
            then = "if (opener) { opener.postMessage('in'); close() } else location.replace('/')"
            self.answer(f"<script>{then}</script>", {"Set-Cookie": f"{server.cookie}; HttpOnly; SameSite=Lax"})
        elif server.cookie in self.headers.get("Cookie", ""):
            self.answer(f"<script>{APP}</script>")
        elif server.pop_up:
            wait = "<script>onmessage = () => location.reload()</script>"
            self.answer(wait + BUTTON.format(f"window.open('{server.provider}/authorize', '', 'popup')"))
        else:
            self.answer("", {"Location": f"{server.provider}/authorize"}, 302)

    def answer(self, body, headers=None, status=200):
        self.send_response(status)
        standard = {"Content-Type": "text/html", "X-Frame-Options": "DENY", "Cache-Control": "no-store"}
        for name, value in (standard | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def single_sign_on(pop_up=False):
    """One server under two names, which are two sites to a browser."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.app, server.provider = (f"http://{name}.test:{server.server_port}" for name in ("app", "login"))
        server.code, server.cookie = secrets.token_hex(8), f"login={secrets.token_hex(8)}"
        server.pop_up, server.prompts, server.bridged = pop_up, 0, False
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
