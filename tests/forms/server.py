"""A server-rendered app on loopback whose routes a test writes, and which remembers each request."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


@dataclass
class Request:
    method: str
    path: str
    query: str
    body: bytes
    type: str
    headers: dict

    @property
    def pairs(self):
        return parse_qsl(self.body.decode() or self.query, keep_blank_values=True)

    @property
    def form(self):
        return dict(self.pairs)


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)


def redirect(path):
    return Reply(status=303, headers={"Location": path})


class App(ThreadingHTTPServer):
    def __init__(self, relay):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tag = f'<script src="{relay}/pagewire.js" data-connect data-badge="false"></script>'
        # By "METHOD /path": a `Reply`, the body of a page that has Pagewire, or a function from a request to either.
        self.routes = {}
        self.head = ""
        self.requests = []

    def page(self, body):
        return f"<!doctype html><html><head>{self.tag}{self.head}</head><body>{body}</body></html>"

    @property
    def posts(self):
        return [request.form for request in self.requests if request.method == "POST"]


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        app = self.server
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, path, query, body, self.headers.get("Content-Type", ""), self.headers)
        app.requests.append(request)
        reply = app.routes.get(f"{self.command.replace('HEAD', 'GET')} {path}", Reply(status=404))
        reply = reply(request) if callable(reply) else reply
        if reply is None:
            return
        reply = Reply(app.page(reply)) if isinstance(reply, str) else reply
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in {"Content-Type": reply.type, "Content-Length": len(content), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = respond

    def log_message(self, *_):
        pass


@contextmanager
def serve_app(relay):
    with App(relay) as app:
        threading.Thread(target=app.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield app
        finally:
            app.shutdown()
