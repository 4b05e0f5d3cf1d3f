"""Class names as evidence, for backbones that have a text tower."""

import re

PROMPTS = ("a photo of a {}.", "an image of the {}.", "{}", 'the number "{}".')


def name_prompts(classes: list[str]) -> list[list[str]]:
    """The texts to embed for `Features.names`: one list of all classes for each prompt."""
    words = [re.sub(r"[\s_]+", " ", name).strip().lower() for name in classes]
    return [[prompt.format(word) for word in words] for prompt in PROMPTS]
