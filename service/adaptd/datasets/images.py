"""Image bytes to the picture that a viewer shows, alike for training and `/predict`."""

import io
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from adaptd.config.limits import MAX_PIXELS, describe_limit
from adaptd.errors import InvalidInput, LimitExceeded

# Named, because some of Pillow's other formats hand the file to an outside program.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF")

# `max_pixels` takes the place of Pillow's own limit, which is one number for the whole process.
Image.MAX_IMAGE_PIXELS = None

_LARGE_PIXELS = 4_000_000
_OVERSAMPLING = 4  # Picking pixels is rough, so the last step averages this many each way.
# One thread rather than a lock, because the allocator keeps what each thread has freed.
_large_images = ThreadPoolExecutor(1, "large-images")


class TooManyPixels(LimitExceeded, InvalidInput):
    pass


def decode_image(
    data: bytes, *, at_least: int | None = None, max_pixels: int = MAX_PIXELS
) -> Image.Image:
    """An upright RGB image. A JPEG may come smaller, its shorter side no less than `at_least`."""
    with _opened(data, max_pixels) as image:
        if at_least:
            image.draft(None, (at_least, at_least))
        image.load()
        return _as_shown(image)


def check_image(data: bytes, max_pixels: int) -> None:
    """Raise as `decode_image` would, at the least cost: only decoding finds a truncated file."""
    with _opened(data, max_pixels) as image:
        image.draft("L", (1, 1))
        _shrunk(image, 1)


def thumbnail(data: bytes, side: int, max_pixels: int) -> bytes:
    """A JPEG. The picture shrinks before it is turned or converted, since each takes a copy."""
    with _opened(data, max_pixels) as image:
        image.draft(None, (side, side))
        small = _as_shown(_shrunk(image, _OVERSAMPLING * side))
    small.thumbnail((side, side))
    jpeg = io.BytesIO()
    small.save(jpeg, "JPEG", quality=85)
    return jpeg.getvalue()


def _shrunk(image: Image.Image, side: int) -> Image.Image:
    """Decodes the image and frees it. Only one large image is in memory at a time."""

    def shrink() -> Image.Image:
        with closing(image):
            image.load()
            scale = min(1, side / max(image.size))
            width, height = (max(1, round(length * scale)) for length in image.size)
            return image.resize((width, height), Image.Resampling.NEAREST)

    is_large = image.width * image.height > _LARGE_PIXELS
    return _large_images.submit(shrink).result() if is_large else shrink()


def _as_shown(image: Image.Image) -> Image.Image:
    with suppress(Exception):  # Viewers show a picture whose EXIF block is damaged.
        ImageOps.exif_transpose(image, in_place=True)
    return _to_rgb(image)


@contextmanager
def _opened(data: bytes, max_pixels: int) -> Iterator[Image.Image]:
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > max_pixels:
            raise TooManyPixels(
                f"The image has {image.width:,} × {image.height:,} pixels. "
                + describe_limit("max_pixels", max_pixels)
            )
        yield image
    except (TooManyPixels, MemoryError):
        raise
    except UnidentifiedImageError as error:
        raise InvalidInput(_why_unidentified(data)) from error
    except Exception as error:  # Pillow's decoders raise many types on damaged files.
        raise InvalidInput(f"The image is damaged or cut short ({error}).") from error


def _why_unidentified(data: bytes) -> str:
    if not data:
        return "The file is empty."
    if data[4:12] in (b"ftypheic", b"ftypheix", b"ftypmif1"):
        return "HEIC images are not read; convert them to JPEG."
    return "The file is not a JPEG, PNG, WebP, BMP, GIF, TIFF, PNM or AVIF image."


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
    if image.has_transparency_data:
        page = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(page, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey, which Pillow's own conversion clips."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    low, high = min(float(values.min()), 0.0), float(values.max())
    if image.mode.startswith("I;16"):
        white = 65535.0
    else:
        # 32-bit files do not say what white is: take the smallest usual range that fits.
        white = next((usual for usual in (1.0, 255.0, 65535.0) if high <= usual), high)
    values -= low
    values *= 255 / (white - low)
    return Image.fromarray(values.round().astype(np.uint8))
