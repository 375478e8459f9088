"""What an approval shows of an edit to a long text."""

import pytest

from mobile_shell.ui.passages import changed_passages


def page(lines):
    return "".join(f"Line {number} of the handbook says nothing new.\n" for number in range(lines))


def test_two_small_edits_are_two_short_passages():
    before = page(100)
    after = before.replace("7 of the handbook", "7 of the cookbook", 1).replace("Line 90 ", "Pay eve.\nLine 90 ")
    (was, now), (_, added) = changed_passages(before.replace("\n", "\r\n"), after)
    assert "7 of the handbook" in was and "7 of the cookbook" in now and "Pay eve." in added
    assert max(map(len, (was, now, added))) < 70


@pytest.mark.parametrize("lines", [5, 2000])
def test_every_change_is_in_a_passage(lines):
    before = page(lines)
    after = "First. " + before.replace("Line 2 of", "Line 2\u202e of") + "Last."
    shown = "".join(now for _, now in changed_passages(before, after))
    assert all(change in shown for change in ("First. ", "\u202e", "Last."))


@pytest.mark.parametrize(("before", "after"), [("Wuhan", "Wuhu"), ("", page(9)), (page(9), "")])
def test_a_short_new_or_erased_text_is_shown_whole(before, after):
    assert changed_passages(before, after) == [(before, after)]
