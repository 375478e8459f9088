"""Resources and prompts, fetched to go with the next message."""

import asyncio
from typing import Any, NamedTuple

import mcp_types as types
from mcp.shared.uri_template import UriTemplate

from mobile_shell.chat.entries import Attachment, Picture
from mobile_shell.chat.results import Content, clip, digest
from mobile_shell.chat.sources import LIST_TIME, Source

Offer = types.Resource | types.ResourceTemplate | types.Prompt


def title(offer: Offer) -> str:
    return clip(offer.title or offer.name, 80)


def blanks(offer: Offer) -> dict[str, Any] | None:
    """The schema of what the user must fill in first, if anything."""
    if isinstance(offer, types.Prompt):
        fields = {
            a.name: {"type": "string", "title": a.title, "description": a.description} for a in offer.arguments or ()
        }
        needed = [argument.name for argument in offer.arguments or () if argument.required]
    elif isinstance(offer, types.ResourceTemplate):
        template = UriTemplate.parse(offer.uri_template)
        fields = {name: {"type": "string"} for name in template.variable_names}
        needed = [name for name in fields if name not in template.query_variable_names]
    else:
        return None
    return {"type": "object", "properties": fields, "required": needed} if fields else None


async def fetch(source: Source, offer: Offer, values: dict[str, str]) -> Attachment:
    content: list[Content]
    if isinstance(offer, types.Prompt):
        content = [message.content for message in (await source.client.get_prompt(offer.name, values)).messages]
    else:
        uri = offer.uri if isinstance(offer, types.Resource) else UriTemplate.parse(offer.uri_template).expand(values)
        content = list((await source.client.read_resource(uri)).contents)
    text, parts = await asyncio.to_thread(digest, content)
    return Attachment(
        kind="prompt" if isinstance(offer, types.Prompt) else "resource",
        name=title(offer),
        text=text,
        pictures=[part for part in parts if isinstance(part, Picture)],
    )


class Listing(NamedTuple):
    source: Source
    offers: list[Offer]
    problem: str = ""
    """For the user, if the source could not be asked."""


async def on_offer(sources: list[Source]) -> list[Listing]:
    """What each source offers now."""

    async def of(source: Source) -> Listing:
        try:
            async with asyncio.timeout(LIST_TIME):
                await source.fresh()
                return Listing(source, await source.offers())
        except Exception as trouble:
            return Listing(source, [], source.explain(trouble))

    return await asyncio.gather(*(of(source) for source in sources if source.choices.on))
