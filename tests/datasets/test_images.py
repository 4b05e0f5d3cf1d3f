"""An image decodes to the picture that a viewer shows."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from adaptd.datasets.images import check_image, decode_image, thumbnail
from adaptd.errors import InvalidInput, LimitExceeded
from tests.datasets.making import encoded, picture

RAMP = np.tile(np.arange(0, 256, 17, dtype=np.uint8), (4, 1))


def pixels(data, **options):
    image = decode_image(data, **options)
    assert image.mode == "RGB"
    return np.asarray(image).astype(int)


@pytest.mark.parametrize(
    ("values", "format"),
    [
        (RAMP, "PNG"),
        (RAMP.astype(np.uint16) * 257, "PNG"),
        ((RAMP.astype(np.uint16) * 257).astype(">u2"), "TIFF"),
        (RAMP.astype(np.int32) * 257, "TIFF"),
        (RAMP.astype(np.float32) / 255, "TIFF"),
        (RAMP.astype(np.float32), "TIFF"),
    ],
    ids=["8-bit", "16-bit", "16-bit-big-endian", "32-bit", "unit-float", "float"],
)
def test_grey_of_any_depth_keeps_its_shades(values, format):
    assert (pixels(encoded(Image.fromarray(values), format)) == RAMP[..., None]).all()


def test_palette_and_cmyk_keep_their_colours():
    colour = Image.new("RGB", (8, 8), (204, 51, 102))
    for data in (encoded(colour.quantize()), encoded(colour.convert("CMYK"), "JPEG", quality=95)):
        assert np.abs(pixels(data) - (204, 51, 102)).max() <= 3


def test_what_is_transparent_shows_white():
    palette = Image.new("P", (2, 2), 0)
    for data in (
        encoded(Image.new("RGBA", (2, 2), (0, 0, 0, 0))),
        encoded(Image.new("LA", (2, 2), (0, 0))),
        encoded(Image.new("RGB", (2, 2)), transparency=(0, 0, 0)),
        encoded(palette, "GIF", transparency=0),
    ):
        assert (pixels(data) == 255).all()
    assert (pixels(encoded(Image.new("RGBA", (2, 2), (255, 0, 0, 128)))) == (255, 127, 127)).all()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_rotation_is_applied_once(format):
    upright = ImageOps.pad(Image.new("RGB", (16, 16), "white"), (16, 32), centering=(0, 0))
    exif = Image.Exif()
    exif[0x0112] = 6
    shown = pixels(encoded(upright.rotate(90, expand=True), format, exif=exif))
    assert shown.shape == (32, 16, 3)
    assert np.abs(shown - np.asarray(upright)).mean() < 5
    small = thumbnail(encoded(upright.rotate(90, expand=True), format, exif=exif), 4, 1000)
    assert pixels(small).shape == (4, 2, 3)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_exif_does_not_hide_the_picture():
    data = encoded(Image.new("RGB", (8, 4)), "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f")
    assert pixels(data).shape == (4, 8, 3)


def test_a_jpeg_is_decoded_no_larger_than_needed():
    data = picture(format="JPEG", size=(1600, 1000))
    assert decode_image(data).size == (1600, 1000)
    assert decode_image(data, at_least=224).size == (400, 250)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "BMP", "GIF"])
def test_the_quick_check_finds_a_cut_file_as_decoding_does(format):
    data = encoded(Image.effect_noise((64, 64), 80), format)
    check_image(data, 64 * 64)
    for attempt in (decode_image, lambda cut: check_image(cut, 64 * 64)):
        with pytest.raises(InvalidInput):
            attempt(data[: len(data) * 3 // 4])


def test_postscript_is_not_an_image():
    with pytest.raises(InvalidInput, match="not a JPEG"):
        decode_image(picture(format="EPS"))


def test_too_many_pixels_is_both_a_limit_and_unreadable():
    with pytest.raises(LimitExceeded, match=r"8 × 8 pixels.*ADAPTD_MAX_PIXELS") as refusal:
        decode_image(picture(), max_pixels=63)
    assert isinstance(refusal.value, InvalidInput)
    assert refusal.value.status == 413
