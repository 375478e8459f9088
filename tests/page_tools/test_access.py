"""Where page tools do not go."""

import pytest

from tests.forms.server import Reply, redirect, serve_app

pytestmark = pytest.mark.full

SIGN_IN = '<h1>Log in</h1><form method=post action="/login"><input name=user><input type=password name=p></form>'


def paths(app):
    return {request.path for request in app.requests} - {"/", "/favicon.ico"}


async def test_no_request_leaves_the_app(app, start):
    with serve_app("") as other:
        app.routes |= {
            "GET /away": redirect(other.url),
            "GET /form": f'<form method=post action="{other.url}"><input name=a></form>',
            "GET /forwarded": "<form method=post><input name=a></form>",
            "POST /forwarded": Reply(status=307, headers={"Location": other.url}),
        }
        tools = await start()
        host = other.url.removeprefix("http://")
        for address in [other.url, f"//{host}", f"/\\{host}", f"{app.url}@{host}", "javascript:1", f"blob:{app.url}/1"]:
            assert "outside the app" in await tools.fails("read_page", address)
        assert "sign in" in await tools.fails("read_page", "/away")
        assert "outside the app" in await tools.fails("submit_form", "/form", values={"a": "1"})
        await tools.fails("submit_form", "/forwarded", values={"a": "1"}, fate="unknown")
        assert not other.requests


async def test_a_read_opens_no_sign_out_and_no_action(app, start):
    app.routes["GET /"] = """<a href="/bye">Sign out</a> <a href="/x?n=1">Delete</a>
      <a href="/y" onclick="return confirm('Sure?')">Tidy</a> <a href="/posts/1" data-method="delete">Destroy</a>"""
    refused = """/logout /accounts/sign_out/ /LogOut.aspx /%6cogout /a/../logout;x /?@action=logout /?do=logoff
      /?logout=1
      /?r=site/logout /login?next=%2Flogout /bye /x?n=1 /y /items/3/delete /delete/3 /deleteUser.php?id=3 /items/3/close
      /issue1?@action=retire /?a=1;action=remove /list?delete=3 /go?_wpnonce=abc /inbox/mark-all-read
      /hours/3/sign-off"""
    allowed = """/posts/1 /issue?@template=item /issue?@action=search&@search_text=logout /?q=delete /archive/2026
      /wiki/How-to-delete-a-user /static/remove.png /users/mark /list?deleted=1 /list?page_token=abc /?sid=7"""
    app.routes |= {f"GET {address.partition('?')[0]}": "Fine" for address in allowed.split() if address[1] != "?"}
    tools = await start()
    app.requests.clear()
    for address in refused.split():
        assert (await tools.call("read_page", address)).get("code") == "denied", address
    assert "only they may" in await tools.fails("submit_form", "/bye")
    assert not [request for request in app.requests if request.path != "/favicon.ico"]
    for address in allowed.split():
        await tools.read(address)
    assert "Sign out [Delete](action /x?n=1) [Tidy](action /y) [Destroy]" in await tools.read()


async def test_a_redirect_does_not_take_the_users_cookies_to_a_sign_out(app, start):
    app.routes |= {"GET /old": redirect("/logout"), "GET /logout": "Bye", "GET /moved": redirect("/")}
    tools = await start()
    await tools.page.evaluate("document.cookie = 'user=ann'")
    assert "signs the user" in await tools.fails("read_page", "/old")
    assert [request.headers["Cookie"] for request in app.requests if request.path == "/logout"] == [None]
    assert "Home" in await tools.read("/moved")


async def test_no_spelling_reaches_an_excluded_path(app, start):
    app.routes |= {
        "GET /form": '<a href="/hr/pay">Pay</a><form method=post action="/HR/pay"><input name=a></form>',
        "GET /save": "<form method=post><input name=a></form>",
        "POST /save": redirect("/hr/pay"),
        "GET /mine": lambda request: redirect("/hr/pay" if request.headers["Cookie"] else "/"),
        "GET /hr/pay": '<p class="success">Salaries</p>',
        "GET /hr/payments": "Open",
        "GET /user": "Open",
    }
    tools = await start(exclude=["/hr/pay/", "/teams/*/keys", "/user?@template=roles", "/工资"])
    await tools.page.evaluate("document.cookie = 'user=ann'")
    spellings = """/hr/pay /hr/pay/1 /HR/Pay /hr/%70ay /hr/%2570ay /hr%2Fpay /hr//pay /hr/./pay /x/..%2Fhr/pay /hr;a/pay
      /x/..;/hr/pay /hr%5Cpay /hr./pay /hr/pay.json /hr/pay/..%2F..%2Fx /teams/7/keys /user?a=1&%40template=Roles
      /%E5%B7%A5%E8%B5%84 /go?to=/hr/pay /#/hr/pay"""
    for address in spellings.split():
        for name in ["read_page", "submit_form"]:
            assert "keeps page tools out" in await tools.fails(name, address), address
    assert "keeps page tools out" in await tools.fails("submit_form", "/form", values={"a": "1"})
    assert paths(app) == {"/form"} and "/hr" not in await tools.read("/form")
    assert "Open" in await tools.read("/hr/payments") and "Open" in await tools.read("/user?@template=item")
    assert "Salaries" not in await tools.fails("read_page", "/mine")
    assert "Salaries" not in await tools.submit("/save", values={"a": "1"})
    assert "keeps page tools out" in await (await start("/hr/pay", exclude=["/hr"])).fails("read_page")


async def test_page_tools_stay_within_their_folder(app, start):
    app.routes |= {"GET /wiki/": "Open", "GET /wiki/a": '<a href="/pay">Pay</a>'}
    tools = await start("/wiki/", within="/wiki/")
    for address in ["/pay", "/wikis", "/", "/wiki/..%2Fpay", "/wiki/..;/pay", "/pay/..%2Fwiki/"]:
        assert "keeps page tools out" in await tools.fails("read_page", address), address
    assert "Open" in await tools.read() and (await tools.read("/wiki/a?from=/pay")).endswith("\nPay")


async def test_an_excluded_sign_in_page_does_not_stop_a_users_redirect(app, start):
    app.routes |= {
        "GET /old": lambda request: redirect("/" if request.headers["Cookie"] else "/account/login"),
        "GET /account/login": SIGN_IN,
    }
    tools = await start(exclude=["/account"])
    await tools.page.evaluate("document.cookie = 'user=ann'")
    assert "Home" in await tools.read("/old")


async def test_a_lapsed_login_asks_for_a_sign_in(app, start):
    edit = "<form method=post><input name=a></form>"
    app.routes |= {
        "GET /": '<a href="/logout">Log out</a>',
        "GET /login": SIGN_IN,
        "GET /redirected": redirect("/login"),
        "GET /in-place": SIGN_IN,
        "GET /api": Reply(status=401),
        "GET /public": '<a href="/login">Sign in</a> Less than before',
        "GET /edit": edit,
        "POST /edit": redirect("/login"),
        "GET /unauthorized": edit,
        "POST /unauthorized": Reply(status=401),
    }
    tools = await start()
    for address in ["/redirected", "/in-place", "/api", "/public"]:
        for name in ["read_page", "submit_form"]:
            assert "Ask the user to sign in" in await tools.fails(name, address)
    assert not app.posts
    assert "sign in" in await tools.fails("submit_form", "/edit", values={"a": "1"}, fate="unknown")
    assert "sign in" in await tools.fails("submit_form", "/unauthorized", values={"a": "1"})
    app.routes["POST /edit"] = redirect("/api")
    assert "sign in" in await tools.fails("submit_form", "/edit", values={"a": "1"}, fate="unknown")
    app.routes |= {"POST /edit": redirect("/wiki/Login"), "GET /wiki/Login": app.routes["GET /"] + "<h1>Login</h1>"}
    assert "accepted" in await tools.submit("/edit", values={"a": "1"})
    assert "Less than before" in await (await start("/public")).read("/public")


async def test_no_form_signs_the_user_in_or_out(app, start):
    app.routes["GET /"] = """<form id=a method=post><input type=submit name=logout value=Leave></form>
      <form id=b method=post><input type=hidden name=do value=logout></form>
      <form id=c method=post><input type=password name=word><button>Log in</button></form>
      <form id=d method=post><button>Sign out</button></form>"""
    tools = await start()
    for form in "abcd":
        values = {"word": "another's"} if form == "c" else {}
        assert "only they may" in await tools.fails("submit_form", form=form, values=values)
    assert not app.posts
