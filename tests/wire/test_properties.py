import contextlib
import json
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from pagewire.wire.frames import BadFrame, pack, split, unpack
from pagewire.wire.limits import MAX_CHUNK

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)

ENVELOPE = '{"kind":"modern","ttl":600000}\n'
ids = st.sampled_from(["s.0", "s.1", "s.2", "t.0"])
addresses = st.sampled_from("AB")


@st.composite
def request_chunks(draw):
    x = draw(ids)
    chunks = int(x[-1]) + 1
    index = draw(st.integers(0, chunks - 1))
    done = draw(st.lists(st.integers(0, 2), max_size=1))
    header = {"t": "req", "x": x, "to": draw(addresses), "i": index, "of": chunks, "done": done}
    header |= draw(st.sampled_from([{}, {"by": 5_003_000, "mark": 7}]))
    return ["frame", header, ENVELOPE if index == 0 else str(index)]


def frames_of(kind, **fields):
    header = st.fixed_dictionaries({"t": st.just(kind), "x": ids, "to": addresses, **fields})
    return st.tuples(st.just("frame"), header)


steps = st.lists(
    st.one_of(
        request_chunks(),
        request_chunks(),
        frames_of("ack", n=st.integers(0, 3), probe=st.booleans()),
        frames_of("ack", n=st.integers(0, 3), echo=st.integers(0, 900), until=st.sampled_from([None, 50_000])),
        frames_of("cancel"),
        st.tuples(st.just("start"), ids),
        st.tuples(st.sampled_from(["emit", "finish"]), ids, st.sampled_from(["", "深圳"])),
        st.tuples(st.just("wait"), st.sampled_from([1, 40, 100])),
    ),
    min_size=10,
    max_size=35,
)


@seeded
@given(steps)
def test_both_ends_answer_any_run_of_frames_alike_and_serve_each_request_once(python, page, steps):
    heard = python("play", steps)
    assert page("play", steps) == heard
    served = Counter(line for line in heard if line.startswith("serve"))
    assert set(served) <= {"serve s.0 ", "serve s.1 1", "serve s.2 12", "serve t.0 "}
    assert set(served.values()) <= {1}


marks = st.fixed_dictionaries(
    {"type": st.sampled_from(["string", "integer", "boolean", "number", ["string"]])},
    optional={"x-mcp-header": st.sampled_from(["A", "a", "B", "not a name", 1])},
)
texts = st.sampled_from(["1", "01", "1.0", "true", "x", "=?base64?5rex?=", "=?base64?eA?="])


@settings(seeded, max_examples=600)
@given(
    st.dictionaries(st.sampled_from("pq"), marks | marks.map(lambda inner: {"items": inner}), min_size=1),
    st.dictionaries(st.sampled_from("pq"), st.sampled_from([1, True, "1", "x", "深", None, [1]])),
    st.dictionaries(st.sampled_from("ab"), texts),
)
def test_the_page_checks_param_headers_as_the_official_sdk_does(python, page, properties, arguments, headers):
    call = ("headersMatch", {"properties": properties}, arguments, headers)
    assert page(*call) == python(*call)


@seeded
@given(st.text(max_size=200))
def test_the_page_hashes_as_hashlib_does(python, page, text):
    assert page("digest", text) == python("digest", text)


@seeded
@given(st.lists(st.integers(0, 20)))
def test_ranges_hold_exactly_what_was_added(end, numbers):
    assert end("seen", numbers, list(range(22))) == sorted(set(numbers))


@seeded
@given(st.integers(MAX_CHUNK - 8, MAX_CHUNK), st.text(min_size=1, max_size=6), st.integers(0, 9000))
def test_chunks_are_whole_text_and_cut_alike_on_both_ends(page, lead, unit, times):
    message = "a" * lead + unit * times
    chunks = split(message.encode())
    assert "".join(chunk.decode() for chunk in chunks) == message
    assert max(map(len, chunks)) <= MAX_CHUNK
    assert page("split", lead, unit, times) == [len(chunk) for chunk in chunks]


@seeded
@given(st.dictionaries(st.text(max_size=9), st.text(max_size=9), max_size=9), st.binary())
def test_a_frame_unpacks_to_what_was_packed(fields, payload):
    assert unpack(pack(fields | {"t": "req"}, payload)) == (fields | {"t": "req"}, payload)


@seeded
@given(st.binary() | st.text().map(lambda text: json.dumps(text).encode() + b"\n"))
def test_any_bytes_give_a_typed_header_or_a_bad_frame(frame):
    with contextlib.suppress(BadFrame):
        assert isinstance(unpack(frame)[0]["t"], str)


traffic = st.one_of(
    st.tuples(st.just("emit"), st.integers(0, 2), st.sampled_from([10, 5000, 30_000, 150_000])),
    st.tuples(st.just("ack"), st.integers(0, 2), st.integers(0, 12), st.sampled_from([None, [], [1, 3]])),
    st.tuples(st.just("ack"), st.integers(0, 2), st.integers(0, 12), st.none()),
    st.tuples(st.sampled_from(["probe", "end share"]), st.integers(0, 2)),
    st.tuples(st.just("wait"), st.sampled_from([0.125, 2, 40])),
)


@settings(seeded, max_examples=60)
@given(st.lists(traffic, min_size=15, max_size=30))
def test_both_ends_pace_large_replies_alike(python, page, events):
    envelopes = [json.dumps({"kind": "modern", "ttl": 600_000, "token": str(n)}) + "\n" for n in range(3)]
    steps = [["frame", {"t": "req", "x": f"s.{n}", "i": 0, "of": 1}, envelopes[n]] for n in range(3)]
    for kind, n, *details in events:
        if kind == "emit":
            steps.append([kind, f"s.{n}", "a" * details[0]])
        elif kind == "ack":
            headers = [unpack(line.encode())[0] for line in python("play", steps) if f'"s.{n}"' in line[:30]]
            seen = headers[: details[0] + 1] or [{}]
            report = {"n": seen[-1].get("i", 0), "echo": seen[-1].get("mark", 0), "have": details[1]}
            steps.append(["frame", {"t": "ack", "x": f"s.{n}", **report}])
        elif kind == "probe":
            steps.append(["frame", {"t": "ack", "x": f"s.{n}", "n": 0, "echo": 0, "probe": True}])
        else:
            steps.append([kind, n if kind == "wait" else str(n)])
    assert [line[:150] for line in page("play", steps)] == [line[:150] for line in python("play", steps)]
