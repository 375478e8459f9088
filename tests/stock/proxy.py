"""The reverse proxy in front of a stock app, which itself has no network and listens on a Unix socket."""

import socket
import threading
from contextlib import contextmanager, suppress
from http.client import parse_headers
from socketserver import StreamRequestHandler, ThreadingTCPServer

STRICT = {"Content-Security-Policy": "default-src 'self'", "X-Frame-Options": "DENY"}


class Proxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream, prefix, html):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream, self.prefix, self.html = upstream, prefix, html
        self.origin = f"http://127.0.0.1:{self.server_address[1]}"
        self.strict = self.lapsed = False
        self.requests = []


class Handler(StreamRequestHandler):
    def handle(self):
        # Browsers open connections that they never use, and leave others in the middle.
        with suppress(OSError), socket.socket(socket.AF_UNIX) as app:
            if not (line := self.rfile.readline().decode("latin-1")):
                return
            method, target, _ = line.split()
            headers = parse_headers(self.rfile)
            body = self.rfile.read(int(headers.get("Content-Length", 0)))
            self.server.requests.append((method, target))
            prefix = self.server.prefix
            if not target.startswith(f"{prefix}/"):
                self.wfile.write(b"HTTP/1.0 404 Not Found\r\n\r\n")
                return
            for name in ("Connection", "Accept-Encoding", *(["Cookie", "Authorization"] if self.server.lapsed else [])):
                del headers[name]
            headers["X-Forwarded-For"] = "127.0.0.1"
            app.connect(str(self.server.upstream))
            # In HTTP/1.0 an answer has no chunks, and ends with its connection.
            app.sendall(head(f"{method} {target.removeprefix(prefix)} HTTP/1.0", headers) + body)
            with app.makefile("rb") as answer:
                self.pass_on(answer)

    def pass_on(self, answer):
        status, headers, body = answer.readline().decode("latin-1").strip(), parse_headers(answer), b""
        if self.server.strict:
            del headers["X-Frame-Options"]
            for name, value in STRICT.items():
                headers[name] = value
        if self.server.html and headers.get_content_type() == "text/html":
            body = answer.read().replace(b"</body>", self.server.html.encode() + b"</body>")
            del headers["Content-Length"]
        del headers["Connection"]
        headers["Connection"] = "close"
        self.wfile.write(head(status, headers) + body)
        while piece := answer.read1():
            self.wfile.write(piece)


def head(first, headers):
    return "\r\n".join([first, *(f"{name}: {value}" for name, value in headers.raw_items()), "", ""]).encode("latin-1")


@contextmanager
def reverse_proxy(upstream, prefix="", html=""):
    with Proxy(upstream, prefix, html) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
