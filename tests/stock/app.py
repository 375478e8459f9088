"""What a test can do with a running stock app."""

import json
import re
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.stock.proxy import Proxy

PEOPLE = ("ann", "bob")
PASSWORD = "correct horse"

SIGN_IN = """void (function fill(fields, button) {
  if (!document.querySelector(button)) return void setTimeout(fill, 50, fields, button);
  for (const [selector, text] of fields) {
    const input = document.querySelector(selector);
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(input, text);
    input.dispatchEvent(new Event("input", {bubbles: true}));
  }
  setTimeout(() => document.querySelector(button).click());
})(...%s)"""


@dataclass(frozen=True)
class LoginScreen:
    """Its path, and CSS selectors. `signed_in` matches something that only a signed-in person's pages have."""

    path: str
    name: str
    password: str
    button: str
    signed_in: str


@dataclass
class StockApp:
    name: str
    proxy: Proxy
    folder: Path
    database: Path
    login: LoginScreen
    home_path: str
    bookkeeping: str
    """Matches each `table.column` that the app changes by itself: sessions, logs, counters and times."""

    @property
    def origin(self):
        return self.proxy.origin

    @property
    def url(self):
        """Where the app is mounted, with no slash at the end."""
        return self.proxy.origin + self.proxy.prefix

    @property
    def home(self):
        return self.url + self.home_path

    @property
    def login_url(self):
        return self.url + self.login.path

    @property
    def requests(self):
        """The method and the target of each request so far."""
        return self.proxy.requests

    def _typed(self, person):
        return [(self.login.name, person), (self.login.password, PASSWORD)]

    async def sign_in(self, page, person="ann"):
        """Signs a Playwright page in through the real screen. To change the person, clear the cookies first."""
        await page.goto(self.login_url, timeout=120_000)
        for selector, text in self._typed(person):
            await page.fill(selector, text, timeout=120_000)
        await page.click(self.login.button, timeout=120_000)
        await page.wait_for_selector(self.login.signed_in, state="attached", timeout=120_000)
        await page.wait_for_load_state(timeout=120_000)

    def sign_in_script(self, person="ann"):
        """Signs in when it runs on `login_url`, in any surface. Then wait until `signed_in_script` gives true."""
        return SIGN_IN % json.dumps([self._typed(person), self.login.button])

    @property
    def signed_in_script(self):
        return f"document.readyState === 'complete' && !!document.querySelector({json.dumps(self.login.signed_in)})"

    def strict(self):
        """Within the block, the proxy adds `default-src 'self'` and `X-Frame-Options: DENY` to each answer."""
        return self._switched("strict")

    def lapsed(self):
        """Within the block, the app gets no cookie or token, as if everyone's login had run out."""
        return self._switched("lapsed")

    @contextmanager
    def _switched(self, name):
        setattr(self.proxy, name, True)
        try:
            yield self
        finally:
            setattr(self.proxy, name, False)

    def _connect(self):
        return closing(sqlite3.connect(self.database, timeout=60))

    def rows(self, query, *parameters):
        """Runs SQL in the app's own database."""
        with self._connect() as connection, connection:
            return connection.execute(query, parameters).fetchall()

    def snapshot(self):
        """Each row, by its table and its rowid, less the bookkeeping."""
        found = {}
        with self._connect() as connection:
            connection.row_factory = sqlite3.Row
            for (table,) in connection.execute("select name from sqlite_master where type = 'table'").fetchall():
                columns = [column["name"] for column in connection.execute(f'pragma table_info("{table}")')]
                if kept := [name for name in columns if not re.fullmatch(self.bookkeeping, f"{table}.{name}")]:
                    for row in connection.execute(f'select rowid, * from "{table}"'):
                        found[table, row[0]] = {name: row[name] for name in kept}
        return found

    def changes(self, snapshot):
        """By (table, rowid): the columns that differ now, with their new values. None stands for a deleted row."""
        now = self.snapshot()
        changed = {
            key: {name: value for name, value in row.items() if key not in snapshot or snapshot[key][name] != value}
            for key, row in now.items()
            if row != snapshot.get(key)
        }
        return changed | dict.fromkeys(snapshot.keys() - now.keys())
