"""A call starts only while its front has promised not to answer its host, in both languages."""

import pytest

RELAY_NOW = 1_900_000_000_000
eras = pytest.mark.parametrize("era", ["modern", "legacy", "sse"])


@pytest.fixture
def leased(app):
    """Makes a call that the front posted `age` ms ago, on a relay whose clock is far from the app's."""

    def call(access, era, age):
        token = app.share(access)
        app.do("wake")
        app.frame({"t": "welcome", "rev": app.hello["rev"], "now": RELAY_NOW})
        app.by = RELAY_NOW + 2000
        stream = app.stream(token) if era == "sse" else None
        app.by -= age
        exchange = app.call(token, era=era)
        return exchange, stream or exchange

    return call


def settle(app):
    """The server answers all but tool calls."""
    while app.unanswered and app.unanswered[0][1]["method"] != "tools/call":
        app.respond()


def renew(app, exchange):
    app.tell(exchange, "ack", n=0, echo=0, until=exchange.since + 2000)
    settle(app)


@eras
def test_a_request_that_arrives_in_time_starts_with_no_more_frames(app, leased, era):
    exchange, _ = leased("full", era, 1999)
    settle(app)
    assert (len(app.runs), exchange.since) == (1, None)


@eras
def test_a_request_that_was_held_up_starts_only_if_its_front_still_waits(app, leased, era):
    exchange, _ = leased("full", era, 2001)
    settle(app)
    assert (app.runs, exchange.end) == ([], None)
    renew(app, exchange)
    assert len(app.runs) == 1


@eras
def test_a_request_whose_front_gave_up_never_starts_and_asks_nobody(app, leased, era):
    exchange, _ = leased("ask", era, 40_000)
    assert app.questions == []
    app.tell(exchange, "cancel")
    renew(app, exchange)
    assert (app.runs, app.questions, bool(exchange.end)) == ([], [], True)


def test_a_call_whose_front_is_never_heard_again_ends_unrun(app, leased):
    exchange, _ = leased("full", "modern", 40_000)
    app.pass_time(95)
    assert (app.runs, exchange.end, exchange.last["fate"]) == ([], "cancelled", "not_run")


@eras
def test_an_approval_starts_a_call_only_if_its_front_still_waits(app, leased, era):
    _, awaited_on = leased("ask", era, 0)
    app.wait(5)
    app.do("answer", 0, "once")
    settle(app)
    assert app.runs == []
    renew(app, awaited_on)
    assert len(app.runs) == 1


def test_a_renewal_that_was_held_up_itself_is_asked_for_again(app, leased):
    exchange, _ = leased("full", "modern", 3000)
    app.sleep(5)
    renew(app, exchange)
    assert app.runs == []
    renew(app, exchange)
    assert len(app.runs) == 1
