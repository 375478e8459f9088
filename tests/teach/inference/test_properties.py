"""Generated apps and showings. The app's own rules say what a tool must send for other values and another record."""

from dataclasses import dataclass
from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from mobile_shell.teach.inference import Draft, Refusal, ShowAgain
from tests.teach.inference.replay import replay
from tests.teach.inference.showings import TOKEN, Show, outcome, written

SEEDED = settings(max_examples=60, derandomize=True, deadline=None, database=None)
WORDS = ["title", "note", "city", "amount", "due", "owner", "stage", "colour"]
CHINESE = dict(zip(WORDS, "标题 备注 城市 数量 期限 负责人 阶段 颜色".split(), strict=True))  # noqa: SIM905
PEOPLE = [{"id": 1, "name": "Kim Lee"}, {"id": 2, "name": "Sam Roe"}, {"id": 3, "name": "王芳"}]
DATES = {"%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%dT00:00:00"}
VALUES = {
    "text": st.sampled_from(["1", "Leaky tap", "打印机卡纸", 'a "b" {c} & d', "7"]),
    "number": st.sampled_from([1, 7, 250]),
    "date": st.sampled_from([date(2030, 3, 3), date(2030, 3, 4), date(2030, 11, 25)]),
    "person": st.sampled_from(PEOPLE[:2]),
    "checkbox": st.booleans(),
}
OTHER = {"text": "Other {} 文本", "number": 900, "date": date(2032, 5, 6), "person": PEOPLE[2]}


@dataclass
class Column:
    key: str
    label: str
    kind: str
    pattern: str
    held: object
    #: None if the person leaves it alone.
    typed: object

    def sent(self, value):
        if value is None:
            return None
        return value.strftime(self.pattern) if self.kind == "date" else value["id"] if self.kind == "person" else value

    def other(self, place):
        value = not self.typed if self.kind == "checkbox" else OTHER[self.kind]
        return value.format(place) if self.kind == "text" else value + place if self.kind == "number" else value


def given_as(kind, value):
    return value.isoformat() if kind == "date" else value["name"] if kind == "person" else value


@st.composite
def columns(draw):
    words = draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5, unique=True))
    is_chinese, pattern = draw(st.booleans()), draw(st.sampled_from(sorted(DATES)))
    found = []
    for word in words:
        kind = draw(st.sampled_from(sorted(VALUES)))
        held = draw(VALUES[kind] if kind == "checkbox" else VALUES[kind] | st.none())
        typed = (
            draw(VALUES[kind].filter(lambda value, held=held: value != held))
            if not found or draw(st.booleans())
            else None
        )
        found.append(Column(word, CHINESE[word] if is_chinese else word.title(), kind, pattern, held, typed))
    return found


def body_of(shape, fields, id):
    return {"data": {"id": id, "attributes": fields}} if shape == "wrapped" else fields | {"id": id}


def shown(table, shape, id, noisy):
    show = Show(cookies={"csrftoken": TOKEN}).get("/api/people", PEOPLE)
    held = {column.key: column.sent(column.held) for column in table}
    if shape != "create":
        show.press("Open").route(f"/#/things/{id}").get(f"/api/things/{id}", body_of(shape, held, id))
    for column in (one for one in table if one.typed is not None):
        if noisy and column.kind == "text":
            show.enter(column.label, "tpyo").get("/api/suggest?q=tpyo", [])
        if column.kind == "person":
            choices = {f"{one['id']}": one["name"] for one in PEOPLE}
            show.enter(column.label, [f"{column.typed['id']}"], type="select-one", choices=choices)
        elif column.kind == "checkbox":
            show.enter(column.label, column.typed, type="checkbox")
        else:
            show.enter(column.label, f"{given_as(column.kind, column.typed)}", type=column.kind)
        if noisy:
            show.send("POST", "/api/heartbeat", {"n": 1}).send("POST", "https://stats.example/e", {"page": 1})
    typed = {column.key: column.sent(column.typed) for column in table if column.typed is not None}
    request = {"create": ("POST", "/api/things", typed), "part": ("PATCH", f"/api/things/{id}", typed)}.get(
        shape, ("PUT", f"/api/things/{id}", body_of(shape, held | typed, id))
    )
    if noisy:
        show.press().send(*request, status=503)
    return show.press().send(*request, headers={"x-csrftoken": TOKEN})


def truthful(question, table):
    """What the person, who knows which field went where, would choose."""
    if question.id.startswith("date:"):
        return next(one.id for one in question.options if one.id[0] == table[0].pattern[1].upper())
    column = next(one for one in table if f"“{one.key}”" in question.text)
    wanted = f"“{column.label}”" if column.typed is not None else "Keep"
    return next(one.id for one in question.options if wanted in one.label)


@SEEDED
@given(columns(), st.sampled_from(["create", "part", "whole", "wrapped"]), st.sampled_from([1, 7, 5021]), st.booleans())
def test_a_tool_sends_what_it_is_given_and_keeps_the_rest(table, shape, id, noisy):
    show, chosen = shown(table, shape, id, noisy), {}
    for _ in range(len(table) + 2):
        draft = outcome(show, chosen=chosen)
        chosen |= {question.id: truthful(question, table) for question in draft.questions}
        if draft.ready:
            break
    assert draft.ready
    changed = {one.label: (one, one.other(place)) for place, one in enumerate(table) if one.typed is not None}
    assert {one.label for one in draft.arguments} - {"thing id"} == changed.keys()
    arguments = {
        one.name: given_as(changed[one.label][0].kind, changed[one.label][1]) if one.label in changed else 88
        for one in draft.arguments
    }
    held = {one.key: f"held {one.key}" for one in table}
    answers = {"/api/people": PEOPLE, "/api/things/88": body_of(shape, held, 88)}
    [sent] = replay(draft, arguments, answers, {"csrftoken": "fresh"})
    fields = {column.key: column.sent(value) for column, value in changed.values()}
    assert sent["json"] == (fields if shape in ("create", "part") else body_of(shape, held | fields, 88))
    assert sent["path"] == ("/api/things" if shape == "create" else "/api/things/88")
    assert sent["headers"] == {"x-csrftoken": "fresh"}
    assert not any(text in written(draft) for text in (TOKEN, "Leaky", "打印机", "tpyo", "2030", "Kim", "5021"))
    assert not draft.read_only


ODD = st.sampled_from(["", "1", "{x}", "../..", "%", "[", "<![x", "<form><input name=a>", "\ud800", "9" * 30, "[[]]"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | ODD,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(ODD | st.sampled_from(["id", "..."]), inner, max_size=3)
    ),
    max_leaves=5,
)
ACTIONS = st.one_of(
    st.tuples(st.just("enter"), ODD, ODD | st.booleans() | st.lists(ODD, max_size=2)),
    st.tuples(st.just("press"), ODD),
    st.tuples(st.just("follow"), ODD, ODD.map("/a/{}".format), ODD),
    st.tuples(st.just("get"), ODD.map("/a/1?q={}".format), JSON),
    st.tuples(
        st.just("send"), st.sampled_from(["POST", "PUT"]), ODD.map("/a/{}".format), JSON.map(lambda x: {"a": x}), JSON
    ),
)


@SEEDED
@given(st.lists(ACTIONS, max_size=6))
def test_any_recording_has_an_outcome_and_always_the_same(actions):
    show = Show()
    for name, *details in actions:
        getattr(show, name)(*details)
    show.events = [event for event in show.events if "\ud800" not in "".join(map(str, _texts(event)))]
    first = outcome(show)
    assert isinstance(first, Draft | Refusal | ShowAgain)
    assert outcome(show) == first
    assert isinstance(outcome(show, show), type(first))


def _texts(value):
    """The bridge carries no half characters, but JSON inside a text may spell one."""
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return [value] if parts is None else [text for part in parts for text in _texts(part)]
