import pytest

from mobile_shell.words import legible


@pytest.mark.parametrize("text", ["Supplier audit", "深圳\u3000出差", "<b>&amp;</b>", "two\nlines", "café"])
def test_ordinary_text_is_shown_as_it_is(text):
    assert legible(text) == text


@pytest.mark.parametrize("escape", [r"\u202e", r"\u200b", r"\u3164", r"\U000e0041", r"\ud800", r"\x00", r"\r"])
def test_a_character_that_could_hide_or_reorder_text_is_written_out(escape):
    assert legible(f"a{escape.encode().decode('unicode_escape')}b") == f"a{escape}b"
