"""How much one dataset may hold. `Settings` inherits these."""

from pydantic import BaseModel, Field, PositiveFloat, PositiveInt

from adaptd.errors import LimitExceeded

MIB, GIB = 1024**2, 1024**3
MAX_PIXELS = 120_000_000


class PixelLimit(BaseModel):
    """Holds for `/predict` too."""

    max_pixels: PositiveInt = Field(default=MAX_PIXELS, description="Pixels in one image")


class DatasetLimits(PixelLimit):
    max_items: PositiveInt = Field(default=1_000_000, description="Texts or images in a dataset")
    max_classes: PositiveInt = Field(default=5_000, description="Classes in a dataset")
    max_archive_members: PositiveInt = Field(
        default=200_000, description="Files and folders in the archives of one upload"
    )
    max_unpacked_bytes: PositiveInt = Field(
        default=20 * 1024 * MIB, description="Size of one upload once unpacked"
    )
    max_unpack_ratio: PositiveInt = Field(
        default=200, description="How many times its own size an upload may unpack to, past 256 MiB"
    )
    max_image_bytes: PositiveInt = Field(default=128 * MIB, description="Size of one image file")
    max_text_chars: PositiveInt = Field(default=1_000_000, description="Characters in one text")
    max_json_depth: PositiveInt = Field(default=32, description="Nesting of one JSON record")
    max_workbook_bytes: PositiveInt = Field(
        default=256 * MIB, description="Unpacked size of one xlsx workbook"
    )
    max_stall_seconds: PositiveFloat = Field(
        default=60, description="Silence in the middle of a request's body"
    )

    @property
    def record_chars(self) -> int:
        """Room for one row or JSON record: the longest text, fully escaped, and other fields."""
        return 6 * self.max_text_chars + 65_536

    def exceeded(self, setting: str, problem: str) -> LimitExceeded:
        return LimitExceeded(f"{problem}. {describe_limit(setting, getattr(self, setting))}")


def describe_limit(setting: str, value: float) -> str:
    return f"The limit is {value:,} (ADAPTD_{setting.upper()})."
