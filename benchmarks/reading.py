"""`read_page` on small and large pages."""

import re

from benchmarks.chromium import page_at
from benchmarks.client import connections
from benchmarks.contenders import offers, relay
from benchmarks.report import figure, heading, p50, row
from tests.support.site import serve_site

ROUNDS = 5
SHARE = "Pagewire.connect({pageTools: true}).then((session) => session.share({access: 'read'})).then(({url}) => url)"


def table(rows: int) -> str:
    cells = (f'<tr><td><a href="/orders/{n}">Order {n}</a><td>Customer {n % 97}<td>{n * 3}.50' for n in range(rows))
    return f"<table><tr><th>Order<th>Customer<th>Total{''.join(cells)}</table>"


def prose(size: int) -> str:
    return "".join(f"<p>{f'Section {n:05} has these words. ' * 17}</p>" for n in range(size // 500))


async def run() -> None:
    pages = {
        "a table of 20 rows": table(20),
        "1,000 rows": table(1000),
        "10,000 rows": table(10_000),
        "500 kB of text": prose(500_000),
        "5 MB of text": prose(5_000_000),
    }
    heading("read_page", "page", "first piece", "next piece")
    with serve_site() as site:
        async with (
            relay() as (address, _),
            page_at(site.add("/", f'<!doctype html><script src="{address}/pagewire.js"></script>')) as page,
        ):
            await offers(share := await page.evaluate(SHARE), "read_page")
            async with connections(share) as [host]:
                for number, (name, body) in enumerate(pages.items()):
                    url = site.add(f"/page{number}", f"<!doctype html><h1>Orders</h1>{body}")
                    first, later = [], []
                    for _ in range(ROUNDS):
                        text = await host.call("read_page", url=url)
                        first.append(host.elapsed)
                        if cursor := re.search(r'cursor\W+([^"]+)"', text):
                            await host.call("read_page", url=url, cursor=cursor[1])
                            later.append(host.elapsed)
                    row(name, figure(p50(first), "ms"), figure(p50(later), "ms") if later else "")
