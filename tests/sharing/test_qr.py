"""The badge's QR encoder against an independent decoder and an independent encoder."""

import random
import string
import subprocess

import pytest
import segno
import zxingcpp
from PIL import Image, ImageOps

LONGEST = 520


@pytest.fixture(scope="module")
def symbols(badge_function):
    chance = random.Random(4)
    texts = ["".join(chance.choices(string.ascii_letters + "-_/#:.", k=n)) for n in range(1, LONGEST + 1)]
    return dict(zip(texts, badge_function("qr", "qr", [[text] for text in texts]), strict=True))


def scan(grid):
    picture = Image.frombytes("L", (len(grid), len(grid)), bytes(0 if dark else 255 for row in grid for dark in row))
    picture = ImageOps.scale(ImageOps.expand(picture, 4, 255), 2, Image.Resampling.NEAREST)
    return zxingcpp.read_barcode(picture, formats=zxingcpp.BarcodeFormat.QRCode, is_pure=True)


def test_every_length_decodes_with_no_error_to_correct(symbols):
    for text, grid in symbols.items():
        found = scan(grid)
        assert (found.text, found.extra["UEC"]) == (text, 1.0)


def test_each_version_has_the_standard_size_and_fixed_patterns(symbols):
    # A symbol that is full has no padding, where encoders may differ.
    fullest = {len(grid): (text, grid) for text, grid in symbols.items()}
    assert len(fullest) == 15
    for text, grid in fullest.values():
        expected = segno.make_qr(text, error="l", mode="byte", mask=0, boost_error=False)
        assert grid == [list(row) for row in expected.matrix]


def test_an_address_in_chinese_survives(badge_function):
    address = "https://中继.example/pair#" + "a" * 44
    assert scan(badge_function("qr", "qr", [[address]])[0]).bytes.decode() == address


def test_a_longer_address_is_refused_in_words(badge_function, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        badge_function("qr", "qr", [["a" * (LONGEST + 1)]])
    assert "too long for a QR code" in capfd.readouterr().err
