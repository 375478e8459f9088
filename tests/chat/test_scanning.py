import io

import pytest
import segno
from PIL import Image

from mobile_shell.chat.scanning import read_qr, zbar, zxing
from tests.chat.pictures import photo

# As long as a share's code on a Lambda function URL.
LINK = "https://a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6.relay.eu-central-1.example/pair#" + "Ab3_-xYz09Q" * 4

SHOTS = {
    "straight": {},
    "tilted": {"tilt": 27},
    "upside down": {"tilt": 195},
    "from the side": {"tilt": 8, "lean": 0.2},
    "blurred": {"blur": 2.4},
    "small in the frame": {"side": 150},
    "small in a large photo": {"side": 260, "blur": 1.0, "frame": (4000, 3000)},
    "tilted, blurred and small": {"side": 210, "tilt": 17, "lean": 0.1, "blur": 1.2},
}

both = pytest.mark.parametrize("decoder", [zxing, zbar], ids=["computer", "phone"])


def png(**options):
    segno.make(LINK).save(out := io.BytesIO(), kind="png", scale=4, **options)
    return out.getvalue()


@both
@pytest.mark.parametrize("shot", SHOTS)
def test_a_code_is_read_from_a_camera_like_picture(shot, decoder):
    assert read_qr(photo(LINK, **SHOTS[shot]), decoder) == [LINK]


@both
@pytest.mark.parametrize("colours", [{"light": None}, {"dark": "white", "light": "black"}], ids=["clear", "inverted"])
def test_a_saved_code_is_read_whatever_its_background(colours, decoder):
    assert read_qr(png(**colours), decoder) == [LINK]


def test_a_picture_with_no_code_gives_nothing():
    Image.new("RGB", (640, 480), "grey").save(out := io.BytesIO(), "jpeg")
    assert read_qr(out.getvalue()) == []


@pytest.mark.parametrize("data", [b"", b"%PDF-1.7", png()[:120]], ids=["empty", "document", "cut short"])
def test_what_is_no_picture_is_refused_in_words(data):
    with pytest.raises(ValueError, match="not a PNG"):
        read_qr(data)
