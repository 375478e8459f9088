from tests.support.host import plain_host, text_of


async def test_a_page_pins_the_script_by_address_and_hash(http, usual, site, context):
    script = (await http.get(f"{usual.url}/health")).json()["script"]
    tag = f'<script src="{script["url"]}" integrity="{script["integrity"]}" crossorigin data-connect></script>'
    page = await context.new_page()
    await page.goto(site.add("/", f"<!doctype html>{tag}"))
    url = await page.evaluate("""async () => {
        document.modelContext.registerTool({ name: "look", description: "look", execute: () => "seen" });
        return (await (await Pagewire.connect()).share({ access: "full" })).url;
    }""")
    async with plain_host(url) as host:
        assert text_of(await host.call("look")) == "seen"
    assert usual.events("call")[-1]["origin"] == site.url
    assert "immutable" in (await http.get(script["url"])).headers["cache-control"]
    assert (await http.get(f"{usual.url}/pagewire.0123456789abcdef.js")).status_code == 404


async def test_a_page_in_a_file_is_admitted_only_when_the_list_says_so(usual, own_relay, context, tmp_path):
    page, outcomes = await context.new_page(), []
    for number, relay in enumerate([usual, await own_relay(origins=["file:"])]):
        path = tmp_path / f"{number}.html"
        path.write_text(f'<!doctype html><script src="{relay.url}/pagewire.js"></script>')
        await page.goto(path.as_uri())
        outcomes.append(await page.evaluate("Pagewire.connect().then((s) => s.share()).then((s) => s.url, String)"))
    assert "does not allow the origin" in outcomes[0]
    assert outcomes[1].endswith("/mcp")


async def test_the_plain_script_is_compressed_and_revalidated(http, usual):
    response = await http.get(f"{usual.url}/pagewire.js")
    assert response.headers["content-encoding"] == "gzip"
    assert "Pagewire" in response.text
    again = await http.get(f"{usual.url}/pagewire.js", headers={"if-none-match": response.headers["etag"]})
    assert again.status_code == 304


async def test_the_pairing_page_is_locked_down_and_fetching_it_touches_no_table(http, own_relay):
    relay = await own_relay()
    relay.operations.clear()
    for path, kind in (("pair", "html"), ("pair/", "html"), ("pair.js", "javascript"), ("pair.css", "css")):
        response = await http.get(f"{relay.url}/{path}", follow_redirects=True)
        policy = response.headers["content-security-policy"]
        assert response.headers["content-type"].startswith(f"text/{kind}")
        assert ("default-src 'none'" in policy, "frame-ancestors 'none'" in policy, "unsafe" in policy) == (1, 1, 0)
    assert not relay.operations
    assert (await http.get(f"{relay.url}/pair.py")).status_code == 404
