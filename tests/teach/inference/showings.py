"""Recordings written out as a page would send them, for tests with no browser."""

import json
from urllib.parse import urlencode, urljoin

from mobile_shell.teach.inference import Answers, Draft, infer, parse_recording
from pagewire.adapters import check, doubts

ORIGIN = "https://app.example"
#: 2030-01-15T09:30:00Z
START = 1_894_699_800_000
TOKEN = "Zx81Kq0mP4vT7bN2wLs9"


class Show:
    """Each method adds what one action of a person, or of the page, is recorded as."""

    def __init__(self, path="/", html="", zone=0, **stores):
        self.events, self.now, self.zone = [], START, zone
        self.page(path, html, how="start")
        if stores:
            self.add("stores", **stores)

    def add(self, kind, **content):
        self.now += 100
        self.events.append({"kind": kind, "at": self.now} | content)
        return self

    def wait(self, seconds):
        self.now += seconds * 1000
        return self

    def page(self, path, html="", **more):
        self.url = urljoin(ORIGIN, path)
        return self.add("page", url=self.url, html=f"<html><body>{html}</body></html>", zone=self.zone, **more)

    def route(self, path):
        return self.add("route", url=ORIGIN + path)

    def enter(self, label, value, name="", type="text", *, indirect=False, **more):
        return self.add("edit", field=field(name, value, label, type, **more), indirect=indirect)

    def press(self, text="Save", **more):
        return self.add("click", text=text, **more)

    def follow(self, text, path, html=""):
        return self.press(text, href=ORIGIN + path).page(path, html)

    def send(self, method, path, body=None, answer=None, status=200, headers=None, form=None, **more):
        text = answer if isinstance(answer, str) else json.dumps({} if answer is None else answer)
        url, headers = urljoin(ORIGIN, path), dict(headers or {})
        if form is not None:
            body, headers["content-type"] = urlencode(form), "application/x-www-form-urlencoded"
        elif isinstance(body, dict):
            body = json.dumps(body)
        response = {"status": status, "url": url, "text": text}
        return self.add("request", method=method, url=url, body=body, headers=headers, response=response, **more)

    def get(self, path, answer, **more):
        return self.send("GET", path, answer=answer, **more)

    def submit(self, fields, action="", method="post", entries=None, **more):
        sent = [(one["name"], value) for one in fields for value in _sent(one["value"])]
        action = urljoin(self.url, action)
        return self.add("submit", action=action, method=method, fields=fields, entries=entries or sent, **more)

    @property
    def recording(self):
        return parse_recording(self.events)


def _sent(value):
    return value if isinstance(value, list) else ["on"] * value if isinstance(value, bool) else [value]


def field(name, value, label="", type="text", choices=None, **more):
    listed = [{"value": value, "label": label} for value, label in (choices or {}).items()]
    return {"key": name or label, "name": name, "label": label, "type": type, "value": value, "choices": listed} | more


def outcome(*shows, **answers):
    return infer([show.recording for show in shows], Answers(**answers))


def drafted(*shows, says=()):
    """The draft once each question is answered. `says` has an option's id for each, so no other may be asked."""
    chosen = {}
    for option in (*says, None):
        draft = outcome(*shows, chosen=chosen)
        assert isinstance(draft, Draft), draft
        waiting = [question for question in draft.questions if not question.chosen]
        assert bool(waiting) == bool(option), waiting
        if waiting:
            assert option in [one.id for one in waiting[0].options], waiting[0]
            assert waiting[0].text.chinese != waiting[0].text
            chosen[waiting[0].id] = option
    assert check(draft.adapter) == [] and doubts(draft.adapter) == []
    return draft


def tool_of(draft):
    return draft.adapter["tools"][draft.name]


def names_of(draft):
    return [argument.name for argument in draft.arguments]


def written(draft):
    return json.dumps(draft.adapter, ensure_ascii=False)
