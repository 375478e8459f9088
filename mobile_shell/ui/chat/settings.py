"""The dialog that chooses and tests the model."""

import flet as ft

from mobile_shell.chat.endpoints import PRESETS, Endpoint
from mobile_shell.chat.host import Host
from mobile_shell.chat.model import Model, ModelFailed
from mobile_shell.ui import parts, theme
from mobile_shell.ui.chat import bits
from mobile_shell.ui.window import Dialog, Window
from mobile_shell.words import t

_OTHER = "other"


class ModelDialog:
    def __init__(self, window: Window, host: Host) -> None:
        self._window, self._host = window, host
        now = host.endpoint or Endpoint(next(iter(PRESETS.values())), "")
        providers = [*((url, name) for name, url in PRESETS.items()), (_OTHER, t("Other", "其他"))]
        self._provider = bits.dropdown(t("Provider", "服务商"), providers, None, self._provider_chosen)
        self._url = parts.field(t("Address", "接口地址"), now.url, on_change=self._url_typed, autocorrect=False)
        # The stored key is never put back on the screen.
        self._key = parts.field(t("API key", "API 密钥"), password=True, helper_max_lines=3)
        find = parts.icon_button(ft.Icons.MANAGE_SEARCH_ROUNDED, t("List the models", "列出模型"), self._list_models)
        self._model = parts.field(t("Model name", "模型名称"), now.model, autocorrect=False, suffix_icon=find)
        self._found = ft.Container(visible=False)
        self._confirm_writes = host.confirm_writes
        self._verdict = ft.Container(visible=False)
        asking = t("Confirm each write", "每次写入前确认")
        self._content = parts.column(
            parts.row(self._provider),
            self._url,
            self._key,
            self._model,
            self._found,
            parts.row(parts.body(asking, expand=True), bits.switch(asking, host.confirm_writes, self._switched)),
            self._verdict,
            spacing=14,
        )
        buttons = [parts.button(t("Test", "测试"), self._test), parts.button(t("Save", "保存"), self._save, "main")]
        if host.endpoint:
            buttons.insert(0, parts.button(t("Forget", "清除"), self._forget, "plain"))
        self._dialog = Dialog(t("Model", "模型"), self._content, buttons)

    def show(self) -> None:
        self._follow_url()
        self._window.show_dialog(self._dialog)

    def _switched(self, event: ft.Event[ft.Switch]) -> None:
        self._confirm_writes = event.control.value

    def _provider_chosen(self) -> None:
        self._url.value = "" if self._provider.value == _OTHER else str(self._provider.value)
        # A key that was typed for one provider must not go to another.
        self._key.value = self._model.value = ""
        self._found.visible = False
        self._url_typed()

    def _url_typed(self) -> None:
        self._follow_url()
        self._content.update()

    def _follow_url(self) -> None:
        self._provider.value = self._url.value if self._url.value in PRESETS.values() else _OTHER
        if self._host.has_key_for(self._url.value):
            self._key.helper = t("A key is stored. Leave this empty to keep it.", "已保存密钥，留空即可沿用。")
        else:
            self._key.helper = t(
                "Sent only to this address. Optional if local.", "密钥只会发往该地址，本地服务无需填写。"
            )

    def _typed(self, *, named: bool = True) -> Endpoint | None:
        try:
            endpoint = self._host.typed_endpoint(self._url.value, self._model.value, self._key.value)
        except ValueError as mistake:
            self._say(str(mistake), theme.BAD)
            return None
        if named and not endpoint.model:
            self._say(t("Give the model's name, or list the models.", "请填写模型名称，或列出模型后选择。"), theme.BAD)
            return None
        return endpoint

    def _say(self, text: str, color: ft.ColorValue) -> None:
        if self._window.shows(self._dialog):
            self._verdict.content, self._verdict.visible = parts.notice(text.strip(), color=color), bool(text)
            self._content.update()

    async def _list_models(self) -> None:
        def chosen(event: ft.Event[ft.Dropdown]) -> None:
            self._model.value, self._found.visible = str(event.control.value), False
            self._say("", theme.MUTED)

        if not (endpoint := self._typed(named=False)):
            return
        self._say(t("Asking the provider…", "正在询问服务商…"), theme.MUTED)
        try:
            names = await Model(endpoint).names()
        except ModelFailed as failure:
            self._say(f"{failure}\n{failure.detail}", theme.BAD)
            return
        if len(names) == 1:
            self._model.value = names[0]
        self._found.content = parts.row(
            bits.dropdown(t("Choose a model", "选择模型"), [(n, n) for n in names], None, chosen)
        )
        self._found.visible = len(names) > 1
        self._say("" if names else t("The provider lists no model.", "服务商没有列出任何模型。"), theme.CAUTION)

    async def _test(self) -> None:
        if not (endpoint := self._typed()):
            return
        self._say(t("Testing…", "测试中…"), theme.MUTED)
        try:
            calls_tools = await Model(endpoint).check()
        except ModelFailed as failure:
            self._say(f"{failure}\n{failure.detail}", theme.BAD)
            return
        if calls_tools:
            self._say(
                t("It works: the model answers and calls tools.", "测试通过：模型可以回答并调用工具。"), theme.GOOD
            )
        else:
            words = t(
                "The model answers, but called no tool. It may not work your apps.",
                "模型可以回答，但没有调用工具，可能无法操作应用。",
            )
            self._say(words, theme.CAUTION)

    def _save(self) -> None:
        if endpoint := self._typed():
            self._host.configure(endpoint, confirm_writes=self._confirm_writes)
            self._window.close_dialog(self._dialog)

    def _forget(self) -> None:
        self._host.configure(None)
        self._window.close_dialog(self._dialog)
