"""One request for an answer, as one dialect has it."""

import re
from dataclasses import replace

from mobile_shell.chat.providers.apis import APIS, Prompt
from mobile_shell.chat.providers.dialects import Dialect, pictures_of, rewritten, size_of, text_of, turns_of, within
from mobile_shell.chat.providers.refusals import Refusal
from mobile_shell.chat.providers.schemas import PortableSchema
from pagewire.wire.exact import stringify, well_formed
from pagewire.wire.jsonrpc import Message
from pagewire.wording import Text

# No tokenizer makes fewer tokens of a text than it has such pieces.
_PIECE = re.compile(r"[\u2e80-\u9fff]{1,4}|[^\W\d_]{1,16}|\d{1,3}")
_LEAST_CONTEXT = 500
"""In tokens. A smaller count is a placeholder."""


class Request:
    def __init__(self, prompt: Prompt, dialect: Dialect) -> None:
        self._prompt, self.dialect = prompt, dialect
        # What an app asks of the model goes whole or not at all.
        self._kept = within(dialect.budget, prompt.messages) if prompt.tools else prompt.messages
        self._schemas = {
            tool["name"]: PortableSchema(tool.get("parameters", {}), basic=dialect.basic_schemas)
            for tool in prompt.tools
        }
        sent = replace(
            prompt,
            messages=[rewritten(message, dialect) for message in self._kept],
            tools=[self._portable(tool) for tool in prompt.tools],
            stop=prompt.stop if dialect.takes_stop else (),
        )
        self.body = well_formed(stringify(APIS[dialect.api].body(sent, dialect)))

    def _portable(self, tool: Message) -> Message:
        parameters = self._schemas[tool["name"]].parameters
        wanted = parameters["properties"] or not self.dialect.basic_schemas
        return {
            key: value for key, value in (tool | {"parameters": parameters}).items() if wanted or key != "parameters"
        }

    def restore(self, name: str, arguments: str) -> str:
        """A call's arguments as its tool takes them. One that was not offered may wrap any that was."""
        for schema in [self._schemas[name]] if name in self._schemas else self._schemas.values():
            arguments = schema.restore(arguments)
        return arguments

    def after(self, refusal: Refusal) -> "Request | None":
        """The request that the endpoint may take instead, if there is one."""
        shorter = replace(self.dialect, budget=size_of(turns_of(self._kept)) * 3 // 4)
        dialects = [shorter] if refusal.too_long else refusal.alternatives(self.dialect)
        requests = (Request(self._prompt, dialect) for dialect in dialects)
        return next((request for request in requests if request.body != self.body), None)

    def warnings(self, prompt_tokens: int) -> list[str]:
        """What the model did not get, given how many tokens the endpoint says that it read."""
        found: list[str] = []
        if len(self._kept) < len(self._prompt.messages):
            found.append(
                Text(
                    "This chat is longer than the model can read, so it no longer sees the oldest messages.",
                    "对话超出了模型的阅读上限，模型已看不到最早的消息。",
                )
            )
        if not self.dialect.takes_pictures and any(map(pictures_of, self._kept)):
            found.append(
                Text(
                    "This model cannot see pictures, so it got only the text.", "该模型无法识别图片，因此只收到了文字。"
                )
            )
        if self.dialect.counts_tokens and _LEAST_CONTEXT < prompt_tokens < self._fewest_tokens():
            found.append(
                Text(
                    "The model read only a part of this chat, so check its answers. Start a new chat, or raise the "
                    "context length in the program that runs the model.",
                    "模型只读到了对话的一部分，请核对其回答。请开始新对话，或在运行模型的程序中调大上下文长度。",
                )
            )
        return found

    def _fewest_tokens(self) -> int:
        texts = [*map(text_of, self._kept), *(tool.get("description", "") for tool in self._prompt.tools)]
        return sum(len(_PIECE.findall(text)) for text in texts)
