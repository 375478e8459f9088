"""What `read_page` gives."""

import base64
import json
import re

import pytest

from tests.forms.server import Reply

pytestmark = pytest.mark.full

NAVIGATION = '<nav><a href="/a">Alpha</a><a href="/b">Beta</a></nav>'
TOKEN = "t0k3n-9f8e7d6c5b4a39281706"


async def test_a_reading_has_text_rows_links_and_forms(app, start):
    countries = "".join(f"<option value={number}>Country {number}" for number in range(200))
    app.routes["GET /ann"] = f"""<title>Ann</title>{NAVIGATION}<main><h1>Ann</h1><p>Joined <b>today</b>.
      <table><tr><th>Order<th>Total<tr><td><a href="orders/1">A-1</a><td>5</table><p hidden>Unseen
      <h2>Edit</h2><form id=edit method=post><input type=hidden name=version value=seven>
      <p><label>Name <input name=name value=Ann required></label><p><input type=password name=pin value=9876>
      <p><label><input type=radio name=size value=s>Small</label><label><input type=radio name=size checked>Big</label>
      <p><select name=country>{countries}</select><p><input type=checkbox name=vip><button>Save</button></form>
      <nav class=pagination><a href="?page=2">Next</a></nav></main>"""
    tools = await start()
    assert (await tools.read("/ann")).splitlines() == [
        "Ann (/ann)",
        "# Ann",
        "Joined today.",
        "Order | Total",
        "[A-1](/orders/1) | 5",
        "## Edit",
        "<form edit>",
        'Name {name*="Ann"}',
        "{pin:password}",
        '{size="Big" of Small|Big}',
        '{country="Country 0" of Country 0|Country 1|Country 2|… 200 in all}',
        "{vip=false} [Save]",
        "[Next](/ann?page=2)",
        "Other parts: navigation",
    ]
    assert "[Alpha](/a)[Beta](/b)" in await tools.read("/ann", part="navigation")
    assert len((await tools.read("/ann", part="country")).splitlines()) == 201
    assert (await tools.read("/ann", part="country", find="y 199")).endswith("\nCountry 199")
    assert (await tools.read("/ann", part="table")).splitlines()[1:] == ["Order | Total", "[A-1](/orders/1) | 5"]
    assert "Joined" not in await tools.read("/ann", part="Edit")
    everything = await tools.read("/ann", part="all")
    assert "Unseen" in everything and "seven" not in everything and "9876" not in everything
    # Whether such a selector matches would tell a hidden value.
    assert "has no part" in await tools.fails("read_page", "/ann", part="form:has([value^=sev])")


async def test_a_value_is_read_exactly(app, start):
    text = "a:\n    b:  1\u00a0€\u3000\t\u200b "
    app.routes["GET /edit"] = f"<form method=post><table><tr><td><textarea name=code>{text}</textarea></table></form>"
    tools = await start()
    for part in [None, "code"]:
        assert json.loads(re.search("{code=(.*)}", await tools.read("/edit", part=part))[1]) == text


async def test_a_reading_keeps_what_the_layout_means(app, start):
    app.routes["GET /plan"] = """<a href="#main">Skip to content</a><table><tr><th>Team<th>Name<th>Area
      <tr><td rowspan=2>Sales<td>Ann<td>10<sup>2</sup><tr><td>Bo<td class="d-none d-md-table-cell">7
      <tr><td colspan=2>All<td>107</table><p class="hidden md:block">Wide<p class="hidden md:hidden">Unseen
      <ol start=3><li><p>Mix<ul><li>flour</ul><li>Bake</ol>
      <form id=f method=post><input name=a><p hidden><input name=trap></form>"""
    tools = await start()
    assert (await tools.read("/plan")).splitlines()[1:-1] == [
        "Team | Name | Area",
        "Sales | Ann | 10^2",
        "Sales | Bo | 7",
        "All | | 107",
        "Wide",
        "3. Mix",
        "  - flour",
        "4. Bake",
    ]
    assert (await tools.read("/plan", part="f")).endswith("(out of sight: trap)")


async def test_find_covers_the_navigation_and_gives_each_row_its_links(app, start):
    menu = "".join(f'<a href="/{name}">{name}</a>' for name in ["Settings", "History", "Statistics"])
    app.routes["GET /bills"] = f"""<nav><a href="/ann">Ann owes 15</a></nav>
      <aside>{menu}<form id=add method=post><input name=member></form></aside>
      <main><table><tr><td><a href="/ann">Ann</a><td>Tea<tr><td><a href="/ann">Ann</a><td>Milk</table></main>"""
    tools = await start()
    assert "<form add> {member}" in await tools.read("/bills")
    assert "Ann owes 15" in await tools.read("/bills", find="15")
    assert (await tools.read("/bills", find="milk")).endswith("\n[Ann](/ann) | Milk")


async def test_a_missing_page_keeps_its_links(app, start):
    app.routes["GET /nope"] = Reply('<a href="/new?title=nope">Create it</a>', 404)
    assert "[Create it](/new?title=nope)" in await (await start()).fails("read_page", "/nope")


async def test_unmarked_navigation_is_known_by_its_repeating(app, start):
    menu = "<div>" + "".join(f'<a href="/{name}">{name}</a> ' for name in ["Sales", "Stock", "Staff"]) + "</div>"
    app.routes |= {"GET /": f"{menu}<h1>Home</h1>", "GET /list": f'{menu}<h1>List</h1><a href="/1">One</a>'}
    reading = await (await start()).read("/list")
    assert "Stock" not in reading and "[One](/1)" in reading


async def test_a_table_of_5_mb_is_fetched_once_and_read_in_pieces(app, start):
    row = '<tr class="{}"><td><input type=checkbox name=id value={n}><td><a href="/r/{n}">Row {n}</a><td>表 {n}'
    rows = "".join(row.format("x" * 420, n=number) for number in range(10_000))
    app.routes["GET /big"] = f"<form method=post><table><tr><th><th>Name<th>Note{rows}</table></form>"
    assert len(app.routes["GET /big"]) > 5_000_000
    tools = await start()
    pieces = [await tools.read("/big")]
    assert "| Name | Note\n☐9999 | [Row 9999](/r/9999)" in await tools.read("/big", find="row 9999")
    app.routes["GET /big"] = "Changed"
    while cursor := re.search(r'cursor "(.+)"', pieces[-1]):
        pieces.append(await tools.read("/big", cursor=cursor[1]))
    assert all(len(piece.encode()) < 16_200 and "| Name | Note\n" in piece for piece in pieces)
    assert re.findall(r"\[Row (\d+)", "".join(pieces)) == [str(number) for number in range(10_000)]
    assert sum(request.path == "/big" for request in app.requests) == 2


async def test_an_elements_place_is_not_searched_for_among_its_siblings(app, start):
    """That made a page of 5 MB of paragraphs take longer than a host waits."""
    app.routes |= {"GET /": '<a href="/long">Long</a>', "GET /long": "<h1>Long</h1>" + f"<p>{'word ' * 50}" * 20_000}
    tools = await start()
    await tools.page.evaluate("""() => {
      const compare = Node.prototype.compareDocumentPosition;
      window.compared = 0;
      Node.prototype.compareDocumentPosition = function (other) { compared++; return compare.call(this, other) };
    }""")
    await tools.start()
    assert len(await tools.read("/long")) < 16_200 and await tools.page.evaluate("compared") < 100


async def test_a_cursor_outlasts_the_tab_only_while_the_page_is_the_same(app, start):
    app.routes["GET /long"] = "字" * 20_000
    first = await (await start()).read("/long")
    cursor = re.search(r'cursor "(.+)"', first)[1]
    assert "[Piece 2 of" in await (await start()).read("/long", cursor=cursor)
    app.routes["GET /long"] += "!"
    assert "without a cursor" in await (await start()).fails("read_page", "/long", cursor=cursor)


async def test_the_screen_is_read_with_shadow_roots_frames_and_drafts(app, start):
    app.routes |= {
        "GET /": """<style>.gone {display: none}</style><p class=gone>Gone<div class=modal>Open dialog</div>
          <x-card><template shadowrootmode=open><h2>Card</h2><slot></slot></template>Slotted</x-card>
          <form method=post><input name=note><select name=size><option>S<option>L</select><textarea name=body>
          </textarea><input type=password name=word></form><iframe src=/in/frame></iframe><iframe src=/hr></iframe>""",
        "GET /in/frame": '<a href="next">Framed</a>',
        "GET /hr": "Salaries",
    }
    tools = await start(exclude=["/hr"])
    for name, text in {"note": "Typed", "body": "Long", "word": "hunter2"}.items():
        await tools.page.fill(f"[name={name}]", text)
    await tools.page.select_option("select", "L")
    before, app.requests[:] = await tools.page.content(), []
    reading = await tools.read()
    for text in ["Open dialog", "## Card\nSlotted", 'note="Typed"', 'size="L"', 'body="Long"', "[Framed](/in/next)"]:
        assert text in reading
    assert not re.search("Gone|hunter2|Salaries", reading)
    assert await tools.page.content() == before and not app.requests


async def test_a_page_that_scripts_draw_is_read_from_the_screen_or_not_at_all(app, start):
    shell = '<div id="app"></div><script>app.textContent = "Drawn at " + location.pathname</script>'
    app.routes |= {"GET /": shell, "GET /other": shell}
    tools = await start()
    assert "Drawn at /" in await tools.read("/")
    assert "Ask the user to open it" in await tools.read("/other")


async def test_a_download_is_an_image_or_a_resource_up_to_a_limit(app, start):
    picture = b"\x89PNG\r\n\x1a\n" + bytes(20)
    attached = {"Content-Disposition": "attachment; filename*=UTF-8''%E8%A1%A8.csv"}
    app.routes |= {
        "GET /picture": Reply(picture, type="application/octet-stream"),
        "GET /report.pdf": Reply(b"%PDF-1.7 x", type="text/html"),
        "GET /table": Reply("a,é\r\n".encode("utf-16"), type="text/csv", headers=attached),
        "GET /large": Reply(bytes(9 << 20), type="application/zip"),
        "GET /huge": Reply(bytes(17 << 20), type="application/zip"),
    }
    tools = await start()
    (image,), (report,), (table,) = [
        (await tools.call("read_page", path))["content"] for path in ["/picture", "/report.pdf", "/table"]
    ]
    assert (image["mimeType"], base64.b64decode(image["data"])) == ("image/png", picture)
    assert base64.b64decode(report["resource"]["blob"]) == b"%PDF-1.7 x"
    assert table["resource"] == {"uri": "attachment:%E8%A1%A8.csv", "mimeType": "text/csv", "text": "a,é\r\n"}
    assert "8 MiB" in await tools.fails("read_page", "/large")
    assert "16 MiB" in await tools.fails("read_page", "/huge")


async def test_no_cookie_or_token_is_in_a_result_or_an_error(app, start):
    secrets = {"cookie": "c00k1e9a8b7c6d5e4f", "stored": "stored-credential", "field": TOKEN, "unseen": "a1" * 12}
    leak = "Debug: {cookie} {stored} {field} sessionid={unseen}".format(**secrets)
    page = f"""<form method=post><input type=hidden name=_csrf value={TOKEN}><input name=a></form><p>{leak}
      <a href="/x;jsessionid=ABC123?id=1&PHPSESSID=abcdef0123456789">Next</a><a href="/zap?token=short">Zap</a>"""
    app.routes |= {
        "GET /page": page,
        "POST /page": Reply(leak, status=500),
        "GET /broken": Reply(leak, status=500),
        "GET /me": Reply('{"name": "Ann", "apiKey": "plainwords"}', type="application/json"),
    }
    tools = await start()
    await tools.page.evaluate(
        "(all) => { document.cookie = 'a=' + all.cookie; localStorage.user = JSON.stringify({token: all.stored}) }",
        secrets,
    )
    texts = [
        await tools.read("/page"),
        await tools.fails("read_page", "/broken"),
        await tools.fails("submit_form", "/page", values={"a": "1"}, fate="unknown"),
    ]
    assert all("Debug: [hidden] [hidden] [hidden] sessionid=[hidden]" in text for text in texts)
    assert "[Next](/x?id=1) Zap" in texts[0]
    assert "0 of" in await tools.read("/page", find=TOKEN[:8])
    assert '"Ann", "apiKey":"[hidden]"' in await tools.read("/me")


async def test_no_secret_shows_by_being_cut_short_or_served_oddly(app, start):
    field = f"<form method=post><input type=hidden name=_csrf value={TOKEN}></form>"
    app.routes |= {
        "GET /noisy": Reply("[notice] Old call<html><form><input type=hidden name=version value=seven></form>"),
        "GET /cut": Reply(f"{field}{'x ' * 392}{TOKEN} and more", 500),
        "GET /feeds": f'<a href="/issues.atom?key={"9f" * 20}">Atom</a><a href="/join/WyJmbGF0.aB9f9f-Qx7Tz">In</a>',
        "GET /settings": Reply(f"a: {TOKEN}\n" * 2000, type="application/yaml"),
    }
    tools = await start()
    assert "seven" not in await tools.read("/noisy") and "9f9f" not in await tools.read("/feeds")
    cut = await tools.fails("read_page", "/cut")
    assert "left out" in cut and TOKEN[:5] not in cut
    assert "a: [hidden]\n[Piece 1 of 2" in await tools.read("/settings")


async def test_a_search_is_a_read_and_a_post_is_not(app, start):
    app.routes |= {
        "GET /list": """<nav><form action=/everywhere><input name=q></form></nav><main>
          <form action=/found><input type=hidden name=@template value=index><input name=text>
          <select name=state><option value=1>Open<option value=2>Closed</select></form>
          <form method=post><input name=title></form>
          <form action=/keep><input name=note><button>Save</button></form>""",
        "GET /found": lambda request: f"Found {request.pairs}",
    }
    tools = await start()
    found = await tools.read("/list", search="jam", values={"state": "closed"})
    assert "Found [('@template', 'index'), ('text', 'jam'), ('state', '2')]" in found
    for name in ["title", "note"]:
        assert "submit_form" in await tools.fails("read_page", "/list", values={name: "x"})
    assert {request.path for request in app.requests} <= {"/", "/list", "/found", "/favicon.ico"} and not app.posts
