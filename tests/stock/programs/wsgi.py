"""Serves a WSGI app on a Unix socket in the current folder: `wsgi.py MODULE:NAME PREFIX [ARGUMENT]`.

With an argument, NAME is called with it to make the app.
"""

import socket
import sys
from pkgutil import resolve_name
from socketserver import ThreadingUnixStreamServer
from wsgiref.simple_server import WSGIRequestHandler


def stay_offline(event, details):
    if event in {"socket.getaddrinfo", "socket.gethostbyname"} or (
        event in {"socket.connect", "socket.sendto"} and details[0].family != socket.AF_UNIX
    ):
        raise OSError("The app has no network.")


class Server(ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 128

    def get_request(self):
        return self.socket.accept()[0], ("127.0.0.1", 0)

    def get_app(self):
        return application


if __name__ == "__main__":
    sys.addaudithook(stay_offline)
    sys.path.insert(0, ".")
    name, prefix, *arguments = sys.argv[1:]
    application = resolve_name(name)(*arguments) if arguments else resolve_name(name)
    server = Server("app.sock", WSGIRequestHandler)
    server.base_environ = {"SERVER_NAME": "127.0.0.1", "SERVER_PORT": "80", "SCRIPT_NAME": prefix}
    server.serve_forever()
