"""Debian's squid, microsocks, tinyproxy and nginx. They know a few `.test` names, and reach only loopback."""

import asyncio
import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from scripts.environment import debian_packages, debian_servers
from tests.deploy.stack import free_port
from tests.support.host import eventually

USER, PASSWORD = "ann", "p@ss:w/ö#rd? 100%"
_HOSTS = "127.0.0.1 relay.test app.test other.test forbidden.test\n"
_SQUID = """\
http_port 127.0.0.1:{port} ssl-bump tls-cert={home}/company.pem generate-host-certificates=on
http_port 127.0.0.1:{tunnel_port}
sslcrtd_program {home}/security_file_certgen
sslcrtd_children 1
acl known dstdomain -n relay.test app.test other.test
ssl_bump bump known
tls_outgoing_options cafile={home}/public.pem
http_upgrade_request_protocols websocket {upgrades} all
auth_param basic program {home}/basic_ncsa_auth {home}/passwords
acl staff proxy_auth REQUIRED
http_access deny !staff
http_access allow known
http_access deny all
hosts_file {home}/hosts
dns_nameservers 127.0.0.1
tcp_outgoing_address 127.0.0.1
visible_hostname proxy.test
pinger_enable off
cache deny all
cache_mem 0
max_filedescriptors 1024
shutdown_lifetime 0 seconds
pid_filename none
netdb_filename none
logformat short %un %rm %ru %>Hs
access_log stdio:{home}/log short
cache_log {home}/output
mime_table /dev/null
icon_directory {home}
error_directory {home}/errors
unlinkd_program {home}/unlinkd
"""
_TINYPROXY = """\
Listen 127.0.0.1
Port {port}
Bind 127.0.0.1
ConnectPort 443
LogLevel Connect
"""
_NGINX = """\
daemon off;
master_process off;
pid {home}/pid;
error_log stderr;
events {{ worker_connections 4096; }}
http {{
  log_format short '$request_method $uri $status';
  access_log {home}/log short;
  {temporary}
  client_max_body_size 5m;
  upstream relay {{ server 127.0.0.1:{target}; keepalive 16; }}
  proxy_http_version 1.1;
  proxy_read_timeout 900;
  proxy_set_header Host $http_host;
  proxy_set_header Connection "";
  # nginx passes a chunked response on chunk by chunk, so the one that buffers gets it from this, without chunks.
  upstream unchunked {{ server unix:{home}/inner; keepalive 16; }}
  server {{
    listen unix:{home}/inner;
    chunked_transfer_encoding off;
    location / {{ proxy_pass http://relay; }}
  }}
  server {{
    listen 127.0.0.1:{port};
    location / {{ {options} }}
    location = /health {{
      proxy_pass http://relay;
      sub_filter_types application/json;
      sub_filter '"socket":' '"socket":"ws://$http_host/socket","behind":';
    }}
    location = /socket {{
      proxy_set_header Host $http_host;
      proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection upgrade;
      if (-f {home}/allow) {{ proxy_pass http://127.0.0.1:{target}; }}
      if (-f {home}/swallow) {{ proxy_pass http://127.0.0.1:{silent}; }}
      if (-f {home}/refuse) {{ return 403; }}
    }}
  }}
}}
"""
STREAMING = "proxy_pass http://relay;"
BUFFERING = "proxy_pass http://unchunked;"
"""nginx passes a response on as its buffers of 4 kB fill."""
WHOLE = f"{BUFFERING} proxy_buffer_size 16m; proxy_buffers 4 16m; proxy_busy_buffers_size 16m;"
"""No response fills these, so each is held until it ends."""


class RunningProxy(NamedTuple):
    scheme: str
    port: int
    home: Path
    tunnel_port: int = 0
    """Where squid passes TLS through untouched."""

    def url(self, password=PASSWORD):
        """As a person would paste it, unescaped."""
        return f"{self.scheme}://{f'{USER}:{password}@' if password else ''}127.0.0.1:{self.port}"

    def log(self):
        return (self.home / "log").read_text()

    def treat_upgrades(self, way):
        """What nginx does with new WebSockets from now on: `allow`, `refuse` or `swallow`."""
        (self.home / way).touch()
        for other in {"allow", "refuse", "swallow"} - {way}:
            (self.home / other).unlink(missing_ok=True)


def _files():
    return debian_servers("squid-openssl", "squid-langpack", "microsocks", "libnss-wrapper") / "usr"


@contextlib.contextmanager
def _home():
    """Squid will not run as root, and nobody else may be able to read the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hosts").write_text(_HOSTS)
        if not os.geteuid():
            shutil.chown(folder, "nobody")
        yield Path(folder)


@contextlib.asynccontextmanager
async def _running(home, port, output, *command, as_nobody=True, **variables):
    async def listens():
        assert process.returncode is None, (home / output).read_text()
        with contextlib.suppress(OSError):
            (await asyncio.open_connection("127.0.0.1", port))[1].close()
            return True

    user = {} if os.geteuid() or not as_nobody else {"user": "nobody", "group": "nogroup", "extra_groups": []}
    with (home / output).open("a") as log:
        (home / output).chmod(0o666)
        process = await asyncio.create_subprocess_exec(
            *command, cwd=home, env={"HOME": str(home), **variables}, stdout=log, stderr=log, **user
        )
    try:
        await eventually(listens, 60)
        yield
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


@contextlib.asynccontextmanager
async def squid(company, public, upgrades="allow"):
    """It trusts servers that `public` vouches for, and signs their traffic anew as `company`."""
    debian_packages("openssl")
    files, port, tunnel_port = _files(), free_port(), free_port()
    with _home() as home:
        for program in (
            "sbin/squid",
            *(f"lib/squid/{n}" for n in ("security_file_certgen", "basic_ncsa_auth", "unlinkd")),
        ):
            shutil.copy(files / program, home)
        shutil.copytree(files / "share/squid-langpack/templates", home / "errors")
        hashed = subprocess.check_output(["openssl", "passwd", "-apr1", PASSWORD], text=True)
        (home / "passwords").write_text(f"{USER}:{hashed}")
        (home / "company.pem").write_text(company.with_key)
        (home / "public.pem").write_text(public.pem)
        (home / "squid.conf").write_text(
            _SQUID.format(home=home, port=port, tunnel_port=tunnel_port, upgrades=upgrades)
        )
        async with _running(home, port, "output", home / "squid", "-N", "-n", f"test{port}", "-f", home / "squid.conf"):
            yield RunningProxy("http", port, home, tunnel_port)


@contextlib.asynccontextmanager
async def microsocks():
    files, port = _files(), free_port()
    with _home() as home:
        program = shutil.copy(files / "bin/microsocks", home)
        resolver = shutil.copy(next(files.glob("lib/*/libnss_wrapper.so")), home)
        options = ("-i", "127.0.0.1", "-b", "127.0.0.1", "-p", str(port), "-u", USER, "-P", PASSWORD)
        async with _running(
            home, port, "log", program, *options, LD_PRELOAD=resolver, NSS_WRAPPER_HOSTS=home / "hosts"
        ):
            yield RunningProxy("socks5", port, home)


@contextlib.asynccontextmanager
async def tinyproxy():
    """It opens tunnels only to port 443, so no WebSocket passes to any other."""
    files, port = debian_servers("nginx", "tinyproxy-bin") / "usr", free_port()
    with _home() as home:
        program = shutil.copy(files / "bin/tinyproxy", home)
        resolver = shutil.copy(next(_files().glob("lib/*/libnss_wrapper.so")), home)
        (home / "tinyproxy.conf").write_text(_TINYPROXY.format(port=port))
        command = (program, "-d", "-c", home / "tinyproxy.conf")
        async with _running(home, port, "log", *command, LD_PRELOAD=resolver, NSS_WRAPPER_HOSTS=home / "hosts"):
            yield RunningProxy("http", port, home)


@contextlib.asynccontextmanager
async def nginx(target, options=STREAMING, upgrades="refuse"):
    """A reverse proxy to the relay on the port `target`. Its `/health` sends sockets to this proxy too."""
    files, port = debian_servers("nginx", "tinyproxy-bin") / "usr", free_port()
    # The kernel accepts connections here, and nobody reads them.
    with _home() as home, socket.create_server(("127.0.0.1", 0), backlog=512) as silent:
        program = shutil.copy(files / "sbin/nginx", home)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = " ".join(f"{kind}_temp_path {home}/{kind};" for kind in kinds)
        ports = {"port": port, "target": target, "silent": silent.getsockname()[1]}
        (home / "nginx.conf").write_text(_NGINX.format(home=home, temporary=temporary, options=options, **ports))
        proxy = RunningProxy("http", port, home)
        proxy.treat_upgrades(upgrades)
        async with _running(home, port, "output", program, "-e", "stderr", "-c", home / "nginx.conf", as_nobody=False):
            yield proxy
