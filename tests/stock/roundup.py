"""Roundup's classic tracker. It follows the browser's language.

ann and bob are ordinary users (ids 3 and 4). There are three issues, and the keywords hardware and network.
"""

import re
import sys
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from tests.stock.app import PASSWORD, PEOPLE, LoginScreen, StockApp
from tests.stock.proxy import reverse_proxy
from tests.stock.sandbox import PROGRAMS, SOCKET, copy_of, run, serving

LOGIN = LoginScreen(
    "/",
    "[name=__login_name]",
    "[name=__login_password]",
    "form:has([name=__login_name]) [type=submit]",
    "a[href*='action=logout']",
)
BOOKKEEPING = r"(\w+__journal|__\w+|ids|schema|sqlite_\w+)\..*|\w+\._(activity|actor|creation)"
OPTIONS = "tracker_web=http://127.0.0.1/,mail_domain=example.com,mail_host=localhost,mail_debug=mail.txt"
CHEAP_LOGINS = "password_pbkdf2_default_rounds=1000,web_login_attempts_min=0"
DATA = f"""
from roundup import date, instance, password
db = instance.open("tracker").open("admin")
for name in {PEOPLE}:
    secret = password.Password({PASSWORD!r}, config=db.config)
    db.user.create(username=name, password=secret, address=f"{{name}}@example.com", roles="User")
db.commit()
db.setCurrentUser("ann")
hardware, network = db.keyword.create(name="hardware"), db.keyword.create(name="network")
for title, note, keyword in [
    ("Printer jams on the second floor", "It jams on every third page.", hardware),
    ("VPN drops at noon", "The tunnel closes for a minute.", network),
    ("Monitor flickers", "Only in the morning.", hardware),
]:
    message = db.msg.create(content=note, author="3", date=date.Date())
    db.issue.create(title=title, priority="3", keyword=[keyword], assignedto="4", nosy=["3", "4"], messages=[message])
db.commit()
"""


async def prepare(folder):
    admin = [sys.executable, "-c", "from roundup.scripts.roundup_admin import run; run()", "-i", "tracker"]
    await run(folder, *admin, "install", "classic", "sqlite", f"{OPTIONS},{CHEAP_LOGINS}")
    await run(folder, *admin, "initialise", PASSWORD)
    await run(folder, sys.executable, "-c", DATA)


@asynccontextmanager
async def roundup(prefix="", html=""):
    """`prefix` is the path to mount it under. The proxy adds `html` to each page, as a base template would."""
    async with copy_of("roundup", prepare, version("roundup"), Path(__file__)) as folder:
        with reverse_proxy(folder / SOCKET, prefix, html) as proxy:
            config = folder / "tracker/config.ini"
            config.write_text(re.sub(r"(?m)^web = .*", f"web = {proxy.origin}{prefix}/", config.read_text()))
            handler = "roundup.cgi.wsgi_handler:RequestDispatcher"
            async with serving(folder, sys.executable, "-P", PROGRAMS / "wsgi.py", handler, prefix, "tracker"):
                yield StockApp("roundup", proxy, folder, folder / "tracker/db/db", LOGIN, "/", BOOKKEEPING)
