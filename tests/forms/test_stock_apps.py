"""Stock Django admin and Roundup, whose forms only get the attributes. Each write is checked in the app's database."""

import pytest

from tests.forms.forms import accepted, failed, fields_of, once
from tests.stock.django_admin import django_admin
from tests.stock.roundup import roundup

pytestmark = pytest.mark.full

MARK = """<script src="{relay}/pagewire.js" data-connect data-badge="false"></script><script>
  for (const [toolname, selector] of Object.entries({tools}))
    for (const [name, value] of Object.entries({{toolname, tooldescription: toolname, toolautosubmit: ""}}))
      document.querySelector(selector)?.setAttribute(name, value);
</script>"""


async def test_django_admin(either_context, share, relay):
    tools = {"save": "#group_form,#user_form", "search": "#changelist-search"}
    async with django_admin(html=MARK.format(relay=relay, tools=tools)) as app:
        page = await either_context.new_page()
        await app.sign_in(page)
        await page.goto(f"{app.url}/admin/auth/group/add/")
        host = await share(page)

        assert "Name: Group with this Name already exists." in failed(await host.call("save", name="Staff"), "ran")
        assert "The group “Sales” was added successfully." in accepted(await host.call("save", name="Sales"))
        assert app.rows("select name from auth_group order by id") == [("Staff",), ("Support",), ("Sales",)]
        found = accepted(await host.call("search", q="sal"))
        assert "Sales" in found and "Staff" not in found

        await page.goto(f"{app.url}/admin/auth/user/3/change/")
        fields = await fields_of(host)
        assert fields["first_name"]["default"] == "First3" and "user_permissions" not in fields
        await page.fill("[name=last_name]", "A draft")
        assert "Enter a valid email address." in failed(await host.call("save", email="nobody"), "ran")
        assert "was changed successfully" in accepted(await host.call("save", email="new@example.com"))
        assert "was changed successfully" in accepted(await host.call("save", first_name="Anna"))
        user = "select username, first_name, last_name, email, is_staff from auth_user where id = 3"
        assert app.rows(user) == [("user003", "Anna", "Last3", "new@example.com", 0)]
        assert app.rows("select group_id from auth_user_groups where user_id = 3") == [(1,)]
        assert await page.input_value("[name=last_name]") == "A draft"

        await either_context.clear_cookies(name="sessionid")
        assert "sign in" in failed(await host.call("save", first_name="Nobody"), "ran")


@once
async def test_roundup(either_context, share, relay):
    tools = {"save": "form[name=itemSynopsis]", "search": "#searchbox form"}
    async with roundup(html=MARK.format(relay=relay, tools=tools)) as app:
        page = await either_context.new_page()
        await app.sign_in(page)
        await page.goto(f"{app.url}/issue?@template=item")
        host = await share(page)

        assert "priority" in failed(await host.call("save", title="Scanner jams"), "ran")
        assert "issue 4 created" in accepted(await host.call("save", title="Scanner jams", priority="3"))
        assert "edited ok" in accepted(await host.call("save", priority="1"))
        assert "nobody" in failed(await host.call("save", nosy="nobody"), "ran")
        assert app.rows("select _title, _priority from _issue where id = 4") == [("Scanner jams", 1)]
        assert "Scanner jams" in accepted(await host.call("search", search_text="scanner"))
