"""Stock Django admin and Roundup, whose forms only get the attributes. Each write is checked in the app's database."""

import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.forms import stock_apps
from tests.forms.forms import accepted, failed, fields_of, once

pytestmark = pytest.mark.full

MARK = """<script src="{relay}/pagewire.js" data-connect data-badge="false"></script><script>
  for (const [toolname, selector] of Object.entries({tools}))
    for (const [name, value] of Object.entries({{toolname, tooldescription: toolname, toolautosubmit: ""}}))
      document.querySelector(selector)?.setAttribute(name, value);
</script>"""


def isolation():
    """Namespaces with no network, where the system allows them. A container often does not."""
    command = ["unshare", "--user", "--net"]
    allowed = shutil.which("unshare") and subprocess.run([*command, "true"], capture_output=True).returncode == 0
    return command if allowed else []


@contextmanager
def stock_app(name, folder, relay, **tools):
    """Its URL. It has no network but the socket that it is handed."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        arguments = [name, str(listener.fileno()), url, MARK.format(relay=relay, tools=tools)]
        command = [*isolation(), sys.executable, "-P", Path(stock_apps.__file__), *arguments]
        process = subprocess.Popen(command, cwd=folder, env={"HOME": str(folder)}, pass_fds=[listener.fileno()])
    try:
        yield url
    finally:
        process.kill()
        process.wait()


def rows(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchall()


async def test_django_admin(either_context, share, relay, tmp_path):
    database = tmp_path / "db.sqlite3"
    with stock_app("django", tmp_path, relay, save="#group_form,#user_form", search="#changelist-search") as url:
        page = await either_context.new_page()
        await page.goto(f"{url}/admin/auth/group/add/", timeout=90_000)
        await page.fill("[name=username]", "admin")
        await page.fill("[name=password]", stock_apps.PASSWORD)
        await page.click("[type=submit]")
        await page.wait_for_url("**/group/add/")
        host = await share(page)

        assert "Name: Group with this Name already exists." in failed(await host.call("save", name="Staff"), "ran")
        assert "The group “Sales” was added successfully." in accepted(await host.call("save", name="Sales"))
        assert rows(database, "select name from auth_group order by id") == [("Staff",), ("Sales",)]
        found = accepted(await host.call("search", q="sal"))
        assert "Sales" in found and "Staff" not in found

        await page.goto(f"{url}/admin/auth/user/2/change/")
        fields = await fields_of(host)
        assert fields["first_name"]["default"] == "Ann" and "user_permissions" not in fields
        await page.fill("[name=last_name]", "A draft")
        assert "Enter a valid email address." in failed(await host.call("save", email="nobody"), "ran")
        assert "was changed successfully" in accepted(await host.call("save", email="new@example.com"))
        assert "was changed successfully" in accepted(await host.call("save", first_name="Anna"))
        ann = "select username, first_name, last_name, email, is_staff from auth_user where id = 2"
        assert rows(database, ann) == [("ann", "Anna", "", "new@example.com", 1)]
        assert rows(database, "select user_id, group_id from auth_user_groups") == [(2, 1)]
        assert await page.input_value("[name=last_name]") == "A draft"

        await either_context.clear_cookies(name="sessionid")
        assert "sign in" in failed(await host.call("save", first_name="Nobody"), "ran")


@once
async def test_roundup(either_context, share, relay, tmp_path):
    database = tmp_path / "tracker/db/db"
    with stock_app("roundup", tmp_path, relay, save="form[name=itemSynopsis]", search="#searchbox form") as url:
        page = await either_context.new_page()
        await page.goto(url, timeout=90_000)
        await page.fill("[name=__login_name]", "admin")
        await page.fill("[name=__login_password]", stock_apps.PASSWORD)
        await page.click("[type=submit][value=Login]")
        await page.wait_for_selector("text=Logout")
        await page.goto(f"{url}/issue?@template=item")
        host = await share(page)

        assert "priority" in failed(await host.call("save", title="Printer jams"), "ran")
        assert "issue 1 created" in accepted(await host.call("save", title="Printer jams", priority="3"))
        assert "edited ok" in accepted(await host.call("save", priority="1"))
        assert "nobody" in failed(await host.call("save", nosy="nobody"), "ran")
        assert rows(database, "select _title, _priority from _issue") == [("Printer jams", 1)]
        assert "Printer jams" in accepted(await host.call("search", search_text="printer"))
