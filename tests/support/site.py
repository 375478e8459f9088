"""A web site on loopback whose pages a test writes."""

import mimetypes
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = {}
        self.asked = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def add(self, path, text, headers=None):
        """Serve `text` at `path`, and return its URL."""
        kind = mimetypes.guess_type(path)[0] or "text/html"
        self.files[path] = (text.encode(), {"Content-Type": f"{kind}; charset=utf-8", **(headers or {})})
        return self.url + path


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        found = self.server.files.get(self.path.partition("?")[0])
        body, headers = found or (b"", {})
        self.send_response(200 if found else 404)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serve_site():
    with Site() as site:
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
