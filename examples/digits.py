"""Teaches a classifier printed digits, then adapts it to handwriting that carries no labels.

The printed digits are drawn here with Pillow's own font. The handwritten ones ship with
scikit-learn: "Optical Recognition of Handwritten Digits", by E. Alpaydin and C. Kaynak (CC BY 4.0).
Their true labels stay in this script until the model is final, and then measure it.
"""

import random
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps
from sklearn.datasets import load_digits

from adaptd.cli.display import Display
from adaptd.client import Client
from adaptd.embedded import embedded_service

PRINTED_PER_DIGIT = 10
HANDWRITTEN = 250
SIDE = 32


def print_digit(digit: int, rng: random.Random) -> Image.Image:
    """White on black and eight pixels wide, as the handwriting was scanned."""
    canvas = Image.new("L", (128, 128))
    ImageDraw.Draw(canvas).text(
        (64, 64),
        str(digit),
        fill=255,
        font=ImageFont.load_default(size=80),
        anchor="mm",
        stroke_width=rng.randint(0, 4),
    )
    canvas = canvas.rotate(rng.uniform(-15, 15), Image.Resampling.BILINEAR)
    glyph = canvas.crop(canvas.getbbox())
    width = round(SIDE * glyph.width / glyph.height * rng.uniform(0.8, 1.15))
    image = Image.new("L", (SIDE, SIDE))
    image.paste(glyph.resize((width, SIDE)), ((SIDE - width) // 2 + rng.randint(-2, 2), 0))
    return image.resize((8, 8), Image.Resampling.BOX)


def save_on_paper(digit: Image.Image, path: Path) -> None:
    """Dark ink with a margin, as digits look in the pictures that a backbone has seen."""
    ImageOps.invert(ImageOps.expand(digit, 3)).save(path)


def write_printed(folder: Path) -> Path:
    rng = random.Random(0)
    for digit in range(10):
        (folder / str(digit)).mkdir(parents=True)
        for copy in range(PRINTED_PER_DIGIT):
            save_on_paper(print_digit(digit, rng), folder / str(digit) / f"{copy}.png")
    return folder


def write_handwritten(folder: Path, count: int) -> dict[str, str]:
    """Returns each file's true label."""
    digits = load_digits()
    folder.mkdir()
    truth = {}
    for index in random.Random(0).sample(range(len(digits.images)), count):
        name = f"{index:04}.png"
        pixels = (digits.images[index] / 16 * 255).astype("uint8")
        save_on_paper(Image.fromarray(pixels), folder / name)
        truth[name] = str(digits.target[index])
    return truth


def main(work: Path) -> None:
    truth = write_handwritten(work / "handwritten", HANDWRITTEN + 1)
    unseen_name, unseen_label = truth.popitem()
    unseen = (work / "handwritten" / unseen_name).rename(work / unseen_name)

    with embedded_service(work / "data") as url, Client(url) as client:
        source = client.upload(write_printed(work / "printed"))
        target = client.upload(work / "handwritten")
        print(f"Source: {source.size} printed digits, with labels")
        print(f"Target: {target.size} handwritten digits, without", flush=True)

        job = client.adapt(source.id, target.id)
        job = Display(as_json=False).follow(client, job.id)
        report = client.report(job.id)
        measured = client.check_labels(job.id, truth).measured
        [prediction] = client.predict_images(job.model_id, [unseen])

    estimate = report.estimated_accuracy
    print(f"\nVerdict: {report.verdict}. {report.reason}")
    print(f"Estimate without labels:    {estimate.low:.1%} to {estimate.high:.1%}")
    print(f"Accuracy before adaptation: {measured.source_only_accuracy:.1%}")
    print(f"Accuracy after adaptation:  {measured.accuracy:.1%}")
    print(
        f"Prediction for a new handwritten {unseen_label}: {prediction.label} "
        f"(confidence {prediction.confidence:.0%})"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="adaptd-demo-") as folder:
        main(Path(folder))
