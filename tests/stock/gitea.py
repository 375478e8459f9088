"""Gitea. A person's language is that of the browser in which they first sign in.

ann (id 1) owns the private repository ann/handbook, in which bob (id 2) can write. It has a README, three issues, the
labels bug and question, and the milestone Spring.
"""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2

from scripts.environment import conda_program
from tests.stock.app import PASSWORD, PEOPLE, LoginScreen, StockApp
from tests.stock.proxy import reverse_proxy
from tests.stock.sandbox import SOCKET, copy_of, not_root, run, serving

VERSION = "1.25.5"
LOGIN = LoginScreen(
    "/user/login", "#user_name", "#password", "form[action$='/user/login'] button", "[data-url$='/user/logout']"
)
BOOKKEEPING = (
    r"(action|notification|session|auth_token|issue_user|issue_index|issue_content_history|app_state|system_setting"
    r"|sqlite_\w+|user_setting|repo_indexer_status|language_stat|repo_license)\..*"
    r"|\w+\.(\w+_unix|num_\w+|content_version|completeness)|user\.(language|avatar)|repository\.\w*size"
)
SETTINGS = """
WORK_PATH = {folder}
[server]
PROTOCOL = http+unix
HTTP_ADDR = {folder}/{socket}
ROOT_URL = {url}/
OFFLINE_MODE = true
DISABLE_SSH = true
GRACEFUL_HAMMER_TIME = 0s
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1000$50
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[oauth2]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""
ISSUES = {
    "Printer jams on the second floor": "It jams on every third page.",
    "VPN drops at noon": "The tunnel closes for a minute.",
    "Monitor flickers": "Only in the morning.",
}


async def configured(folder, url):
    """The command that runs Gitea in `folder`."""
    program = await asyncio.to_thread(conda_program, "gitea", VERSION)
    (folder / "app.ini").write_text(SETTINGS.format(folder=folder, socket=SOCKET, url=url))
    return [*not_root(folder), program, "--config", folder / "app.ini"]


async def prepare(folder):
    command = await configured(folder, "http://127.0.0.1")
    await run(folder, *command, "migrate")
    for name in PEOPLE:
        person = "--username", name, "--password", PASSWORD, "--email", f"{name}@example.com"
        await run(folder, *command, "admin", "user", "create", *person, "--must-change-password=false")
    options = {"base_url": "http://127.0.0.1/api/v1", "auth": ("ann", PASSWORD), "timeout": 120}
    transport = httpx2.AsyncHTTPTransport(uds=str(folder / SOCKET))
    async with serving(folder, *command, "web"), httpx2.AsyncClient(transport=transport, **options) as api:

        async def send(method, path, **body):
            (await api.request(method, path, json=body)).raise_for_status()

        await send("POST", "/user/repos", name="handbook", description="How we work", private=True, auto_init=True)
        await send("PUT", "/repos/ann/handbook/collaborators/bob", permission="admin")
        await send("POST", "/repos/ann/handbook/milestones", title="Spring")
        for label in ("bug", "question"):
            await send("POST", "/repos/ann/handbook/labels", name=label, color="#ee0701")
        for title, body in ISSUES.items():
            await send("POST", "/repos/ann/handbook/issues", title=title, body=body, labels=[1], milestone=1)


@asynccontextmanager
async def gitea(prefix="", html=""):
    """`prefix` is the path to mount it under. The proxy adds `html` to each page, as a custom template would."""
    async with copy_of("gitea", prepare, Path(__file__)) as folder:
        with reverse_proxy(folder / SOCKET, prefix, html) as proxy:
            async with serving(folder, *await configured(folder, proxy.origin + prefix), "web"):
                yield StockApp("gitea", proxy, folder, folder / "data/gitea.db", LOGIN, "/", BOOKKEEPING)
