"""Debian's squid and microsocks, each with a password. They know a few `.test` names, and reach only loopback."""

import asyncio
import contextlib
import os
import shutil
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
http_upgrade_request_protocols websocket allow all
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
async def _running(home, port, output, *command, **variables):
    async def listens():
        assert process.returncode is None, (home / output).read_text()
        with contextlib.suppress(OSError):
            (await asyncio.open_connection("127.0.0.1", port))[1].close()
            return True

    user = {} if os.geteuid() else {"user": "nobody", "group": "nogroup", "extra_groups": []}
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
async def squid(company, public):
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
        (home / "squid.conf").write_text(_SQUID.format(home=home, port=port, tunnel_port=tunnel_port))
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
