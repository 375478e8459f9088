"""QR codes as a camera sees them on a laptop's screen."""

import io
import random

import segno
from PIL import Image, ImageChops, ImageDraw, ImageFilter


def photo(text, *, side=360, tilt=0, lean=0.0, blur=0.0, frame=(1280, 720), glare=True, seed=1):
    """A JPEG. `side` is the code's width in pixels, and `lean` how much narrower its far edge is."""
    chance = random.Random(seed)
    segno.make(text, error="m").save(clean := io.BytesIO(), kind="png", scale=12, border=4)
    code = Image.open(clean).convert("L").point(lambda value: 45 if value < 128 else 215).convert("LA")
    width = code.width
    far = width * lean
    # x' = (a x + b y + c) / (g x + h y + 1), which maps this trapezium onto the square.
    code = code.transform(
        (width, width),
        Image.Transform.PERSPECTIVE,
        (
            1 / (1 - lean),
            lean / (1 - lean) / 2,
            -far / (1 - lean) / 2,
            0,
            1 / (1 - lean),
            0,
            0,
            lean / (1 - lean) / width,
        ),
        Image.Resampling.BICUBIC,
    )
    code = code.rotate(tilt, Image.Resampling.BICUBIC, expand=True)
    code = code.resize([round(length * side / width) for length in code.size], Image.Resampling.LANCZOS)
    scene = Image.new("L", frame, 150)
    draw = ImageDraw.Draw(scene)
    for _ in range(60):
        x, y = chance.randrange(frame[0]), chance.randrange(frame[1])
        draw.rectangle((x, y, x + chance.randrange(200), y + chance.randrange(30)), fill=chance.randrange(40, 230))
    place = [chance.randrange(whole - part) for whole, part in zip(frame, code.size, strict=True)]
    scene.paste(code.getchannel("L"), place, code.getchannel("A"))
    if glare:
        scene = ImageChops.add(scene, Image.linear_gradient("L").resize(frame).point(lambda value: value // 7))
    noise = Image.frombytes("L", frame, chance.randbytes(frame[0] * frame[1])).point(lambda value: value // 14)
    scene = ImageChops.subtract(scene.filter(ImageFilter.GaussianBlur(blur)), noise)
    scene.convert("RGB").save(out := io.BytesIO(), "jpeg", quality=70)
    return out.getvalue()
