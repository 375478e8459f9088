"""Questions for the user, whether the model asks them or an app does."""

import json
from collections.abc import Callable
from typing import Any

import mcp_types as types

from mobile_shell.chat.conversation import ChatThread
from mobile_shell.chat.entries import Notice, Picture, QuestionEntry
from mobile_shell.chat.forms import MAX_OPTIONS, form_of
from mobile_shell.chat.library import ASK_USER
from mobile_shell.chat.markdown import web_host
from mobile_shell.chat.model import Model, ModelFailed
from mobile_shell.chat.results import plain, shorten
from mobile_shell.chat.transcript import user_message
from mobile_shell.words import t
from pagewire.wire.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS, Message
from pagewire.wording import Text, text_of

MAX_SAMPLING = 50_000
_MAX_QUESTION = 4000
_REJECTED = -1

ASK_USER_TOOL: Message = {
    "name": ASK_USER,
    "description": "Ask the user, with real controls. Give choices to pick one, a form to get values, or neither for "
    "yes or no.",
    "parameters": {
        "type": "object",
        "properties": {
            "question": {"type": "string"},
            "choices": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {"label": {"type": "string"}, "detail": {"type": "string"}},
                    "required": ["label"],
                },
            },
            "form": {
                "type": "object",
                "description": 'A JSON Schema of type "object". Properties may be strings (with format "date", "time" '
                'or "date-time"), numbers, booleans, enums and arrays of enums, each with a title and a default.',
            },
        },
        "required": ["question"],
    },
}


async def ask_for_model(conversation: ChatThread, arguments: Message) -> str:
    """The result of a call of `ask_user`. Raises ValueError, in words for the model."""
    text, choices, form = arguments.get("question"), arguments.get("choices") or [], arguments.get("form") or {}
    if not isinstance(text, str) or not text.strip() or not isinstance(choices, list) or not isinstance(form, dict):
        raise ValueError("question must be a string, choices an array and form an object.")
    if form and not isinstance(form.get("properties"), dict):
        raise ValueError('form must be a JSON Schema with "properties".')
    if choices:
        form = _with_choices(form, choices)
    answer = await conversation.ask(QuestionEntry(message=shorten(text, _MAX_QUESTION), form=form))
    if form_of(form).is_empty:
        return "The user said no." if answer is None else "The user said yes."
    if answer is None:
        return "The user declined to answer."
    return json.dumps(answer, ensure_ascii=False) if answer else "The user sent the form with every field empty."


def _with_choices(form: Message, choices: list[Any]) -> Message:
    if len(choices) > MAX_OPTIONS:
        raise ValueError(f"Give at most {MAX_OPTIONS} choices.")
    given = [each if isinstance(each, dict) else {"label": each} for each in choices]
    labels = [plain(each.get("label", each)) for each in given]
    options = [
        # The model must be able to tell which of two equal labels was picked.
        {"const": name if labels.count(name) == 1 else f"{name} (choice {number})", "title": name}
        | {"description": each.get("detail")}
        for number, (name, each) in enumerate(zip(labels, given, strict=True), 1)
    ]
    fields, key = form.get("properties", {}), "choice"
    while key in fields:
        key += "_"
    needed = form["required"] if isinstance(form.get("required"), list) else []
    choice = {key: {"title": t("Choice", "选项"), "oneOf": options}}
    return form | {"properties": choice | fields, "required": [key, *needed]}


class QuestionHandler:
    """Puts apps' elicitation and sampling requests into the open conversation."""

    def __init__(self, conversation: Callable[[], ChatThread], model: Callable[[], Model | None]) -> None:
        self._conversation, self._model = conversation, model

    async def elicit(self, asker: str, params: types.ElicitRequestParams) -> types.ElicitResult:
        question = QuestionEntry(asker=asker, message=shorten(params.message, _MAX_QUESTION))
        if isinstance(params, types.ElicitRequestFormParams):
            question.form = params.requested_schema
        elif web_host(params.url):
            question.style, question.detail = "link", params.url
        else:
            return types.ElicitResult(action="decline")
        answer = await self._conversation().ask(question)
        if answer is None:
            return types.ElicitResult(action="decline" if question.state == "declined" else "cancel")
        return types.ElicitResult(action="accept", content=answer if question.style == "form" else None)

    async def sample(
        self, asker: str, params: types.CreateMessageRequestParams
    ) -> types.CreateMessageResult | types.ErrorData:
        conversation, model = self._conversation(), self._model()
        if not model:
            return types.ErrorData(code=INTERNAL_ERROR, message="The user has set no model in Pagewire's chat.")
        messages: list[Message] = [{"role": "system", "content": params.system_prompt}] if params.system_prompt else []
        shown = [params.system_prompt] if params.system_prompt else []
        for message in params.messages:
            blocks = message.content_as_list
            text = "\n".join(block.text for block in blocks if isinstance(block, types.TextContent))
            pictures = [Picture(mime=b.mime_type, data=b.data) for b in blocks if isinstance(b, types.ImageContent)]
            messages.append(user_message(text, pictures) | {"role": message.role})
            shown += [text, *(t("[A picture]", "[图片]") for _ in pictures)]
        # The user agrees to what they can read, so it is refused rather than shortened.
        if len(detail := "\n\n".join(shown)) > MAX_SAMPLING:
            return types.ErrorData(code=INVALID_PARAMS, message=f"The request exceeds {MAX_SAMPLING} characters.")
        ask = Text("Let it use your model for this?", "允许它使用你的模型处理以下内容吗？")
        if await conversation.ask(QuestionEntry(style="consent", asker=asker, message=ask, detail=detail)) is None:
            return types.ErrorData(code=_REJECTED, message="The user rejected the sampling request.")
        try:
            # Nothing of the conversation goes along, whatever `includeContext` asks for.
            draft = await model.answer(messages, max_tokens=params.max_tokens, stop=params.stop_sequences or ())
        except ModelFailed as failure:
            # The reason stays here: it can name the endpoint, or quote part of the key.
            conversation.add(Notice(text=text_of(failure), detail=failure.detail))
            return types.ErrorData(code=INTERNAL_ERROR, message="The user's model failed.")
        return types.CreateMessageResult(
            role="assistant",
            content=types.TextContent(text=draft.text),
            model=model.endpoint.model,
            stop_reason="maxTokens" if draft.finish == "length" else "endTurn",
        )
