"""Chooses the default text backbone by the language of the data."""

from py3langid import classify

from adaptd.catalog.backbones import DEFAULT_ENGLISH, DEFAULT_MULTILINGUAL
from adaptd_worker.features.items import Items

_SAMPLE_TEXTS = 200
_SAMPLE_BYTES = 400
# A few words do not show their language, so short texts are judged several at a time.
_LEAST_BYTES = 80
_LEAST_ENGLISH_SHARE = 0.85


def default_text_backbone(*domains: Items) -> str:
    english = all(_english_share(items) >= _LEAST_ENGLISH_SHARE for items in domains)
    return DEFAULT_ENGLISH if english else DEFAULT_MULTILINGUAL


def is_foreign_to(backbone: str, items: Items) -> bool:
    """Whether most of the texts are in a language that the backbone does not read."""
    return backbone == DEFAULT_ENGLISH and _english_share(items) < 0.5


def _english_share(items: Items) -> float:
    passages = [b""]
    # Items are in hash order, so the first ones are a random sample.
    for row in range(min(len(items), _SAMPLE_TEXTS)):
        if len(passages[-1]) >= _LEAST_BYTES:
            passages.append(b"")
        passages[-1] += items.contents([row])[0][:_SAMPLE_BYTES] + b" "
    english = [text for text in passages if classify(text.decode(errors="ignore"))[0] == "en"]
    return sum(map(len, english)) / sum(map(len, passages))
