import base64
import io
import json

import mcp_types as types
import pytest
from PIL import Image

from mobile_shell.chat.entries import Facts, Picture, Table, TextPart
from mobile_shell.chat.markdown import Block, TableBlock, blocks, web_host
from mobile_shell.chat.results import MAX_ROWS, MAX_TEXT, digest


def text(value):
    return types.TextContent(text=value if isinstance(value, str) else json.dumps(value))


ROWS = [{"flight": "PW210", "price": 640}, {"flight": "PW340", "via": "Seoul"}]
TABLE = Table(columns=["flight", "price", "via"], rows=[["PW210", "640", ""], ["PW340", "", "Seoul"]], total=2)


@pytest.mark.parametrize(
    ("content", "structured"),
    [([text(ROWS)], None), ([], {"result": ROWS}), ([text(row) for row in ROWS], None), ([text({"all": ROWS})], None)],
)
def test_rows_become_a_table_however_they_are_sent(content, structured):
    for_model, parts = digest(content, structured)
    assert parts == [TABLE]
    assert "PW340" in for_model


def test_what_stands_beside_rows_is_kept():
    assert digest([text("Two found"), text({"direct": False, "flights": ROWS})])[1] == [
        TextPart(text="Two found"),
        Facts(pairs=[("direct", "No")]),
        TABLE,
    ]


def test_an_oversize_result_is_shortened_with_a_mark():
    for_model, [words] = digest([text("x" * 1_000_000)])
    assert for_model == words.text == "x" * MAX_TEXT + "\n[Shortened: the first 20,000 of 1,000,000 characters]"
    [table] = digest([text([{"n": n} for n in range(5000)])])[1]
    assert (len(table.rows), table.total) == (MAX_ROWS, 5000)


def test_a_picture_stays_a_picture_and_is_not_sent_to_the_model():
    Image.new("RGB", (3200, 100), "red").save(out := io.BytesIO(), "png")
    data = base64.b64encode(out.getvalue()).decode()
    for_model, [picture] = digest([types.ImageContent(data=data, mime_type="image/png")])
    assert isinstance(picture, Picture)
    assert Image.open(io.BytesIO(base64.b64decode(picture.data))).size == (1600, 50)
    assert for_model == "[A picture, which the user can see]"


@pytest.mark.parametrize(
    "data", ["http://127.0.0.1:9/a.png", base64.b64encode(b"<svg><image href='a'/></svg>").decode()]
)
def test_a_picture_that_is_not_pixels_is_left_out(data):
    [part] = digest([types.ImageContent(data=data, mime_type="image/svg+xml")])[1]
    assert part.text.startswith("[Left out: image/svg+xml")


@pytest.mark.parametrize(
    "markdown",
    [
        "![a](u)",
        "![a][r]\n\n[r]: u",
        "[![a](u)](v)",
        "!![[a]](u)",
        "` ![a](u)",
        "``` x ` ![a](u)\n![a](u)",
        "```\n```\n![a](u)",
    ],
)
def test_prose_holds_no_picture(markdown):
    prose = [block.text for block in blocks(markdown) if not block.code]
    assert prose
    assert not any("![" in each for each in prose)


@pytest.mark.parametrize(
    ("written", "drawn"),
    [
        ("690$ and the tax 20$", r"690\$ and the tax 20\$"),
        ("Prices: $$ to $$.", r"Prices: \$\$ to \$\$."),
        ("Seats ( aisle ) and [ window ]", "Seats (\u00a0aisle ) and [\u00a0window ]"),
        ("<result>Done</result>", r"\<result>Done\</result>"),
        *[(kept, kept) for kept in (r"\$5", "`$a$`", r"$\frac{a}{b}$", "<https://a.example/?$top=1>", "- [ ] Pack")],
    ],
)
def test_text_is_not_taken_for_latex_or_html(written, drawn):
    assert blocks(written) == [Block(drawn)]


def test_a_table_is_a_block_of_its_own_and_loses_no_cell():
    assert blocks("Here:\n| A | B |\n|:--|--:|\n| 5$ | x\\|y<br>z | extra |\n![a](u) |\n\nThat is all.") == [
        Block("Here:"),
        TableBlock((("A", "B", ""), ("5\\$", "x|y\nz", "extra"), ("!\u200b[a](u)", "", ""))),
        Block("\nThat is all."),
    ]


def test_fenced_code_is_kept_exactly_even_while_it_streams():
    assert blocks("Try:\n````rust\nvec![1]\n```\n````\nor\n~~~\nvec![") == [
        Block("Try:"),
        Block("vec![1]\n```", code=True),
        Block("or"),
        Block("vec![", code=True),
    ]


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://trips.example@other.example/", "other.example"),
        ("https://trіps.example", "xn--trps-m9d.example"),
        ("https://other.example\\@trips.example", None),
        ("javascript:alert(1)", None),
        ("pagewire://setup?config=x", None),
    ],
)
def test_a_link_shows_the_host_that_it_really_leads_to(url, host):
    assert web_host(url) == host
