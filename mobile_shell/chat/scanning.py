"""Reads a QR code from a photo, a screenshot or a camera frame."""

import io
from collections.abc import Callable, Iterator
from importlib.util import find_spec

from PIL import Image, ImageFilter, ImageOps

from mobile_shell.words import t

MAX_PIXELS = 120_000_000
_LONGEST = 4200
_QUICK = 1400

Decoder = Callable[[Image.Image], list[str]]


def zxing(image: Image.Image) -> list[str]:
    import zxingcpp

    return [
        code.text
        for code in zxingcpp.read_barcodes(image, formats=zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode))
    ]


def zbar(image: Image.Image) -> list[str]:
    from pyzbar.pyzbar import ZBarSymbol, decode

    return [code.data.decode(errors="replace") for code in decode(image, symbols=[ZBarSymbol.QRCODE])]


def read_qr(picture: bytes, decoder: Decoder | None = None, *, max_pixels: int = MAX_PIXELS) -> list[str]:
    """The texts of the codes in a picture. Raises ValueError if it is no picture. It is slow: use a thread."""
    # Phones have a wheel of zbar alone. On a computer zbar needs a system library, and ZXing does not.
    decoder = decoder or (zxing if find_spec("zxingcpp") else zbar)
    for view in _views(_grey(picture, max_pixels)):
        if texts := decoder(view):
            return texts
    return []


def _grey(picture: bytes, max_pixels: int) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(picture), formats=("PNG", "JPEG", "WEBP", "GIF", "BMP"))
        if image.width * image.height > max_pixels:
            raise Image.DecompressionBombError
        image.thumbnail((_LONGEST, _LONGEST))
        if not image.has_transparency_data:
            return image.convert("L")
        # A code saved with a clear background is black on black once its alpha is dropped.
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("L")
    except Image.DecompressionBombError:
        millions = max_pixels // 1_000_000
        raise ValueError(
            t(f"This picture has more than {millions} megapixels.", f"图片超过了 {millions * 100} 万像素。")
        ) from None
    except (OSError, SyntaxError, ValueError):
        raise ValueError(
            t("This is not a PNG, JPEG, WebP or GIF picture.", "这不是 PNG、JPEG、WebP 或 GIF 图片。")
        ) from None


def _views(image: Image.Image) -> Iterator[Image.Image]:
    """The picture, then versions that undo what cameras do to a code."""
    yield image
    longest = max(image.size)
    if longest > _QUICK:
        # Shrinking averages away noise and a screen's moiré.
        yield ImageOps.contain(image, (_QUICK, _QUICK))
    smooth = ImageOps.autocontrast(image.filter(ImageFilter.GaussianBlur(0.8)))
    yield smooth.filter(ImageFilter.UnsharpMask(3, 250, 0))
    if longest <= _LONGEST // 2:
        yield ImageOps.scale(image, 2).filter(ImageFilter.UnsharpMask(3, 150, 0))
    yield ImageOps.scale(smooth, 0.5).filter(ImageFilter.UnsharpMask(3, 200, 0))
    yield ImageOps.invert(image)
