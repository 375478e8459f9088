"""The one renderer of schemas: for the model's questions, an app's elicitation, and running a tool by hand."""

from collections.abc import Callable
from datetime import datetime, time
from typing import Any

import flet as ft

from mobile_shell.chat import answers, forms
from mobile_shell.chat.forms import Field, Path
from mobile_shell.ui import theme, widgets
from mobile_shell.ui.components import Draft
from mobile_shell.ui.redraws import use_rerender
from mobile_shell.ui.workarounds.dates import local_day
from mobile_shell.words import legible, t

_MOST_TILES = 8
_KEYBOARDS = {"email": ft.KeyboardType.EMAIL, "uri": ft.KeyboardType.URL}
_HINTS = {"date": "YYYY-MM-DD", "time": "HH:MM", "date-time": "YYYY-MM-DD HH:MM", "json": "JSON"}


class SchemaForm:
    """What was entered in a form and what is wrong with it, and how to draw that."""

    def __init__(self, form: Field, draft: dict[str, Any] | None, rerender: Callable[[], None]) -> None:
        self.form = form
        self.on_pick: Callable[[dict[str, Any]], object] | None = None
        """For a form that is one choice: a tap on an option selects nothing, and hands its answer to this."""
        self._raw = {"": forms.starting(form, draft or None)}
        self._mistakes: dict[Path, str] = {}
        self._drafts: dict[Path, Draft] = {}
        self._rerender = rerender

    @property
    def is_one_choice(self) -> bool:
        fields = self.form.fields
        return len(fields) == 1 and fields[0].kind == "choice" and len(fields[0].options) <= _MOST_TILES

    def draw(self) -> ft.Control:
        return self._field(self.form, self._raw, "", ())

    def answer(self) -> dict[str, Any] | None:
        """None if something is wrong, which is then marked."""
        try:
            return answers.answer(self.form, self._raw[""])
        except answers.Mistakes as mistakes:
            self._mistakes = mistakes.at
            self._rerender()
            return None

    def _field(self, field: Field, owner: Any, key: str | int, path: Path) -> ft.Control:
        """Its raw value is `owner[key]`."""
        mistake = self._mistakes.get(path)
        title = field.label + (t(" (optional)", "（可选）") if field.may_be_left_out else "")

        def put(value: object) -> None:
            owner[key] = value
            self._mistakes.pop(path, None)
            self._rerender()

        def typed(text: str) -> None:
            owner[key] = text
            if self._mistakes.pop(path, None):
                self._rerender()

        def pick(index: int) -> None:
            if self.on_pick:
                self.on_pick({field.name: field.options[index].value})
            elif field.kind == "choices":
                put(sorted({*owner[key]} ^ {index}))
            else:
                put(None if index == owner[key] and field.may_be_left_out else index)

        inside: list[ft.Control]
        match field.kind:
            case "group":
                members = [
                    self._field(member, owner[key], member.name, (*path, member.name)) for member in field.fields
                ]
                if not path:
                    # In a long form the field may be off the screen.
                    hint = (
                        t("Check the marked fields.", "请检查标出的字段。")
                        if self._mistakes and len(members) > 3
                        else None
                    )
                    return widgets.column(*members, _mistake(hint), spacing=14)
                rule = ft.Border.only(left=ft.BorderSide(2, theme.LINE))
                inside = [
                    ft.Container(widgets.column(*members, spacing=14), padding=ft.Padding(12, 6, 0, 0), border=rule)
                ]
            case "list":
                inside = self._items(field, owner[key], path)
            case "boolean":
                toggle = widgets.switch(field.label, bool(owner[key]), put)
                words = widgets.column(widgets.body(field.label), _help(field), spacing=2, expand=True)
                return widgets.row(words, toggle)
            case "choice" if len(field.options) > _MOST_TILES:
                options = [(str(index), option.label) for index, option in enumerate(field.options)]
                chosen = None if owner[key] is None else str(owner[key])
                menu = widgets.dropdown(
                    title,
                    [("-", "—"), *options] if field.may_be_left_out else options,
                    chosen,
                    lambda option: put(None if option == "-" else int(option)),
                )
                return widgets.column(widgets.row(menu), _help(field), _mistake(mistake), spacing=4)
            case "choice" | "choices":
                inside = [_options(field, owner[key], pick)]
                if self.is_one_choice:
                    return widgets.column(_help(field), *inside, _mistake(mistake), spacing=8)
            case _:
                draft = self._drafts.setdefault(path, Draft(owner[key], self._rerender))
                return _entry(field, title, draft, typed, mistake)
        return widgets.column(
            widgets.body(title, 13, weight=widgets.STRONG), _help(field), *inside, _mistake(mistake), spacing=8
        )

    def _items(self, field: Field, items: list[Any], path: Path) -> list[ft.Control]:
        def change(index: int | None) -> None:
            if index is None:
                items.append(forms.starting(field.fields[0]))
            else:
                del items[index]
            # The items after it have moved, and a draft belongs to a position.
            self._mistakes, self._drafts = {}, {}
            self._rerender()

        def item(index: int) -> ft.Control:
            editor = ft.Container(self._field(field.fields[0], items, index, (*path, index)), expand=True)
            remove = widgets.icon_button(ft.Icons.CLOSE_ROUNDED, t("Remove", "移除"), lambda: change(index))
            return widgets.row(editor, remove, spacing=0, vertical_alignment=widgets.START)

        add = widgets.button(t("Add one", "添加一项"), lambda: change(None), "plain", ft.Icons.ADD_ROUNDED, height=36)
        return [*map(item, range(len(items))), widgets.row(add, key="add")]


def use_schema_form(
    schema: dict[str, Any], draft: dict[str, Any] | None = None, *, for_tool: bool = False
) -> SchemaForm:
    """A hook. The form starts with `draft`, and with the schema's defaults for the rest."""
    rerender = use_rerender()
    return ft.use_memo(lambda: SchemaForm(forms.form_of(schema, for_tool=for_tool), draft, rerender), [])


def _help(field: Field) -> ft.Control | None:
    return widgets.muted(field.help, 12) if field.help else None


def _mistake(text: str | None) -> ft.Control | None:
    return widgets.body(text, 12, color=theme.BAD) if text else None


def _options(field: Field, raw: Any, pick: Callable[[int], None]) -> ft.Control:
    many = field.kind == "choices"
    brief = all(len(option.label) < 16 and not option.detail for option in field.options)

    def tile(index: int, option: forms.Option) -> ft.Control:
        on = index in raw if many else index == raw
        if many:
            icon = ft.Icons.CHECK_BOX_ROUNDED if on else ft.Icons.CHECK_BOX_OUTLINE_BLANK_ROUNDED
        else:
            icon = ft.Icons.RADIO_BUTTON_CHECKED if on else ft.Icons.RADIO_BUTTON_UNCHECKED
        detail = widgets.muted(option.detail[:400]) if option.detail else None
        words = (
            widgets.body(option.label, 14)
            if brief
            else widgets.column(widgets.body(option.label), detail, spacing=1, expand=True)
        )
        body = ft.Container(
            widgets.row(
                ft.Icon(icon, size=18, color=theme.ACCENT if on else ft.Colors.OUTLINE), words, spacing=10, tight=brief
            ),
            padding=ft.Padding.symmetric(horizontal=12, vertical=10),
            bgcolor=theme.TINT if on else None,
            border=ft.Border.all(1, theme.ACCENT if on else theme.LINE),
            border_radius=12,
        )
        return widgets.pressable(ft.Semantics(content=body, selected=on), lambda: pick(index))

    tiles = [tile(index, option) for index, option in enumerate(field.options)]
    return widgets.row(*tiles, spacing=8, run_spacing=8, wrap=True) if brief else widgets.column(*tiles, spacing=8)


def _entry(field: Field, title: str, draft: Draft, put: Callable[[str], None], mistake: str | None) -> ft.Control:
    def fill(text: str) -> None:
        draft.replace(text)
        put(text)

    secret = field.format == "password"
    long = field.kind in ("text", "json") and not secret and field.format not in _KEYBOARDS
    box = widgets.field(
        legible(title),
        on_change=lambda: put(draft.text),
        error=mistake,
        helper=legible(field.help) or None,
        helper_max_lines=6,
        hint_text=_HINTS.get(field.kind),
        password=secret,
        keyboard_type=_KEYBOARDS.get(field.format, ft.KeyboardType.MULTILINE if long else ft.KeyboardType.TEXT),
        multiline=long,
        max_lines=8 if long else 1,
    )
    if field.kind in ("date", "time", "date-time"):
        icon = ft.Icons.SCHEDULE_ROUNDED if field.kind == "time" else ft.Icons.CALENDAR_MONTH_ROUNDED
        name = t(f"Pick {field.label}", f"选择{field.label}")
        box.suffix_icon = widgets.icon_button(icon, name, lambda: _pick_moment(field, draft.text, fill))
    return draft.bind(box)


def _pick_moment(field: Field, now: str, fill: Callable[[str], None]) -> None:
    def pick_time(day: str) -> None:
        def chosen(event: ft.Event[ft.TimePicker]) -> None:
            fill(f"{day} {event.control.value or time():%H:%M}".strip())

        ft.context.page.show_dialog(ft.TimePicker(on_change=chosen))

    def day_chosen(event: ft.Event[ft.DatePicker]) -> None:
        if day := event.control.value:
            fill(text := local_day(day).isoformat())
            if field.kind == "date-time":
                pick_time(text)

    if field.kind == "time":
        pick_time("")
        return
    try:
        start = datetime.fromisoformat(now[:10]).replace(hour=12)
    except ValueError:
        start = datetime.now()
    first, last = datetime(1900, 1, 1), datetime(2200, 1, 1)
    ft.context.page.show_dialog(ft.DatePicker(value=min(max(start, first), last), last_date=last, on_change=day_chosen))
