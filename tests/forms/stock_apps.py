"""Serves stock Django admin or Roundup from the current folder: `stock_apps.py APP SOCKET_FD URL HTML`.

HTML is added to each page, as a proxy or a base template would add it. Nothing else of the app is changed.
"""

import socket
import subprocess
import sys
from importlib import import_module
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

PASSWORD = "correct horse"


def django_admin(_):
    from django.core.management import call_command

    subprocess.run([sys.executable, "-m", "django", "startproject", "stock", "."], check=True)
    sys.path.insert(0, ".")
    application = import_module("stock.wsgi").application
    # Models can be imported only once the project is set up.
    from django.contrib.auth.models import Group, User

    call_command("migrate", verbosity=0)
    User.objects.create_superuser("admin", password=PASSWORD)
    ann = User.objects.create(username="ann", first_name="Ann", email="ann@example.com", is_staff=True)
    ann.groups.add(Group.objects.create(name="Staff"))
    from django.contrib.staticfiles.handlers import StaticFilesHandler

    return StaticFilesHandler(application)


def roundup(url):
    from roundup.cgi.wsgi_handler import RequestDispatcher

    admin = [sys.executable, "-c", "from roundup.scripts.roundup_admin import run; run()", "-i", "tracker"]
    options = f"tracker_web={url}/,mail_domain=example.com,mail_host=localhost,mail_debug=mail.txt"
    subprocess.run([*admin, "install", "classic", "sqlite", options], check=True)
    subprocess.run([*admin, "initialise", PASSWORD], check=True)
    return RequestDispatcher("tracker")


def with_html(application, html):
    def wrapped(environ, start_response):
        parts, head = [], []
        environ.pop("HTTP_ACCEPT_ENCODING", None)

        def start(status, headers):
            head[:] = status, headers
            return parts.append

        parts.extend(response := application(environ, start))
        # Left to the collector, Django's response would close the database in the middle of another request.
        getattr(response, "close", list)()
        body = b"".join(parts).replace(b"</body>", html.encode() + b"</body>")
        start_response(head[0], [pair for pair in head[1] if pair[0].lower() != "content-length"])
        return [body]

    return wrapped


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


def stay_offline(event, _):
    if event in {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}:
        raise OSError("The app has no network.")


if __name__ == "__main__":
    sys.addaudithook(stay_offline)
    name, descriptor, url, html = sys.argv[1:]
    server = Server(("127.0.0.1", 0), WSGIRequestHandler, bind_and_activate=False)
    server.socket = socket.socket(fileno=int(descriptor))
    server.server_name, server.server_port = server.socket.getsockname()
    server.setup_environ()
    server.set_app(with_html({"django": django_admin, "roundup": roundup}[name](url), html))
    server.serve_forever()
