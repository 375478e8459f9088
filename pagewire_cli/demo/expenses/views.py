"""The expense app's HTML."""

from collections.abc import Collection, Iterable, Mapping
from html import escape
from pathlib import Path
from string import Template

from pagewire_cli.demo.expenses.claims import CATEGORIES, MISTAKES, Claim

PAGES = Path(__file__).parent / "pages"


class Html(str):
    """Markup, which `fill` does not escape again."""


def fill(template: str, **values: object) -> Html:
    safe = {name: value if isinstance(value, Html) else escape(str(value)) for name, value in values.items()}
    return Html(Template(template).substitute(safe))


def page(name: str, **values: object) -> Html:
    return fill((PAGES / f"{name}.html").read_text("utf-8"), **values)


def error(text: str) -> Html:
    return fill('<p class="error" role="alert">$text</p>', text=text)


def layout(heading: str, content: Html, user: str | None, token: str, message: str) -> Html:
    account = page("account", user=user.title(), token=token) if user else ""
    status = fill('<p class="success" role="status">$message</p>', message=message) if message else ""
    return page("layout", heading=heading, content=content, account=account, status=status)


def claim_list(claims: Iterable[Claim], query: str) -> Html:
    rows = "".join(page("row", **_shown(claim)) for claim in claims)
    return page("list", query=query, rows=Html(rows or '<tr><td colspan="6">No claims found.</td></tr>'))


def paid_claim(claim: Claim) -> Html:
    return page("paid", **_shown(claim))


def claim_form(values: Mapping[str, object], wrong: Collection[str], token: str, button: str) -> Html:
    option = '<option value="$value"$selected>$label</option>'
    options = "".join(
        fill(option, value=value, label=label, selected=" selected" * (value == values.get("category")))
        for value, label in CATEGORIES.items()
    )
    fields = {name: values.get(name, "") for name in MISTAKES}
    errors = {f"{name}_error": error(text) if name in wrong else "" for name, text in MISTAKES.items()}
    return page("form", **fields, **errors, options=Html(options), token=token, button=button)


def _shown(claim: Claim) -> dict[str, object]:
    details = claim.details
    written = {"category": CATEGORIES[details.category], "amount": f"{details.amount:.2f}"}
    return details.model_dump() | written | {"number": claim.number, "status": "Paid" if claim.paid else "Waiting"}
