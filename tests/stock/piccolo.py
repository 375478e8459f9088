"""Piccolo Admin: a Vue single-page app over a JSON API, with its addresses in the fragment.

It has a session cookie, and copies a CSRF cookie to a header. ann and bob have the ids 1 and 2. The table `company`
has Acme, Globex and Initech. `contact` has "Contact 01" to "Contact 20", with a company, a choice, a number, a date, a
tick and a file.
"""

import asyncio
from contextlib import asynccontextmanager

from scripts.environment import PINS, stock_python
from tests.stock.app import PASSWORD, PEOPLE, LoginScreen, StockApp
from tests.stock.proxy import reverse_proxy
from tests.stock.sandbox import PROGRAMS, SOCKET, copy_of, run, serving

LOGIN = LoginScreen(
    "/#/login", "[name=username]", "[name=password]", "[data-uitest=login_button]", "a[href='#/contact/']"
)
BOOKKEEPING = r"(sessions|sqlite_\w+)\..*|piccolo_user\.last_login"
PROGRAM = PROGRAMS / "crm.py"


async def command():
    return await asyncio.to_thread(stock_python, "piccolo"), "-P", PROGRAM


async def prepare(folder):
    await run(folder, *await command(), "prepare", PASSWORD, *PEOPLE)


@asynccontextmanager
async def piccolo_admin(prefix="", html=""):
    """`prefix` is the path to mount it under. The proxy adds `html` to its one page."""
    async with copy_of("piccolo", prepare, PINS / "piccolo.txt", PROGRAM) as folder:
        with reverse_proxy(folder / SOCKET, prefix, html) as proxy:
            async with serving(folder, *await command(), "serve", prefix):
                yield StockApp("piccolo", proxy, folder, folder / "crm.sqlite3", LOGIN, "/", BOOKKEEPING)
