"""A task to teach in a stock app, and the person who shows it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Task:
    app: str
    name: str
    start: str
    show: Callable
    #: By the argument's name.
    call: dict
    #: A table and the columns of a new row; or a table, a rowid and the columns that change. None if it only reads.
    writes: list | None = None
    #: What the result must hold, and must not.
    finds: tuple = ()
    point: str = ""
    #: The words of the option that she chooses, by words of the question.
    answers: dict = field(default_factory=dict)
    #: SQL that makes the record of the call differ from the shown one.
    prepare: str = ""
    #: What she typed, and the tokens that her page sent.
    private: list = field(default_factory=list)


class Person:
    """Works a page with real keys and clicks, and remembers what was typed."""

    def __init__(self, page, typed):
        self.page, self.typed = page, typed

    async def type(self, selector, text):
        await self.page.locator(selector).first.click()
        await self.page.keyboard.press("Control+A")
        await self.page.keyboard.type(text)
        self.typed.append(text)

    async def date(self, selector, keys):
        await self.page.locator(selector).first.focus()
        await self.page.keyboard.type(keys)

    async def choose(self, selector, label):
        await self.page.locator(selector).first.focus()
        await self.page.keyboard.type(label)

    async def click(self, selector):
        await self.page.locator(selector).locator("visible=true").first.click()

    async def go(self, selector):
        """Presses what loads another page."""
        async with self.page.expect_navigation():
            await self.click(selector)

    async def enter(self):
        async with self.page.expect_navigation():
            await self.page.keyboard.press("Enter")

    async def send(self, selector, path):
        """Presses what makes the page's script send a request."""
        async with self.page.expect_response(
            lambda answer: answer.request.method != "GET" and re.search(path, answer.url)
        ) as sent:
            await self.click(selector)
        assert (await sent.value).ok

    async def attach(self, selector, name):
        async with self.page.expect_file_chooser() as chooser:
            await self.click(selector)
        await (await chooser.value).set_files({"name": name, "mimeType": "text/plain", "buffer": b"The shown file"})
        self.typed.append(name)

    async def see(self, selector):
        await self.page.locator(selector).first.wait_for()
