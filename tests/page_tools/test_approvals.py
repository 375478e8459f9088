"""What the user approves is all that runs."""

import time
from uuid import uuid4

import pytest

from tests.page_tools.test_submitting import EDIT, SAVED

pytestmark = pytest.mark.full


async def test_an_approval_names_each_change_and_binds_the_call(app, start):
    app.routes |= {"GET /edit": EDIT.format("one", 7, "Ann"), "POST /save": SAVED}
    tools = await start()
    call = {"values": {"name": "Bo", "Team": "2", "pw": "a new secret", "admin": True}, "button": "Save"}
    preview = await tools.preview("/edit", **call)
    seal = preview.pop("seal")
    assert preview == {
        "page": "Ann",
        "url": f"{app.url}/edit",
        "form": "Edit Ann",
        "button": "Save",
        "changes": [
            {"label": "Full name", "before": "Ann", "after": "Bo"},
            {"label": "Team", "before": "Sales", "after": "Support"},
            {"label": "Password", "before": "", "after": "••••••"},
        ],
    }
    for changed in [EDIT.format("one", 8, "Ann"), EDIT.format("one", 7, "Cy"), EDIT.replace("/save", "/pay")]:
        app.routes["GET /edit"] = changed
        assert "has changed since" in await tools.fails("submit_form", "/edit", seal=seal, **call)
    assert not app.posts
    app.routes["GET /edit"] = EDIT.format("two", 7, "Ann")
    assert await tools.submit("/edit", seal=seal, **call) == "Saved."


@pytest.mark.parametrize(
    "subject",
    [
        "<input type=hidden name=task value={}><button>Approve</button>",
        "<input type=hidden name=id value=0b9f3c1e-7d2a-4e55-9c10-5a6b7c8d9e0{}><button>Approve</button>",
        "<input readonly name=payee value={}><button>Approve</button>",
        "<button name=approve value={}>Approve</button>",
    ],
)
async def test_an_approval_is_not_spent_on_the_next_record_in_a_queue(app, start, subject):
    app.routes["GET /next"] = f"<form method=post>{subject.format(1)}</form>"
    tools = await start()
    seal = (await tools.preview("/next"))["seal"]
    app.routes["GET /next"] = f"<form method=post>{subject.format(2)}</form>"
    assert "has changed since" in await tools.fails("submit_form", "/next", seal=seal)
    assert not app.posts


async def test_what_is_new_with_each_load_does_not_break_an_approval(app, start):
    builds = []

    def form(_):
        builds.append(str(uuid4()))
        now = int(time.time()) + len(builds)
        return f"""<form method=post action="/save?t={now}"><input type=hidden name=build value={builds[-1]}>
          <input type=hidden name=opened value={now}><input name=at value="10:00:0{len(builds)}"></form>"""

    app.routes |= {"GET /new": form, "POST /save": SAVED}
    tools = await start()
    seal = (await tools.preview("/new", values={"at": "12:00"}))["seal"]
    assert await tools.submit("/new", values={"at": "12:00"}, seal=seal) == "Saved."
    assert app.posts[0]["build"] == builds[-1]


async def test_an_approval_shows_a_change_between_namesakes_and_a_secretarys_name(app, start):
    app.routes["GET /"] = """<form method=post><select name=owner><option value=3>Ann<option value=5>Ann</select>
      <input name=secretary value=Bo></form>"""
    preview = await (await start()).preview(values={"owner": 5, "secretary": "Cy"})
    assert [(change["before"], change["after"]) for change in preview["changes"]] == [
        ("Ann (value 3)", "Ann (value 5)"),
        ("Bo", "Cy"),
    ]
