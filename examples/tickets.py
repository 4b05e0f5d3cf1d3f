"""Writes support tickets from templates, for docs/shipping.md: python examples/tickets.py FOLDER

`emails.csv` is labelled. The three months are chat messages without labels, and March brings a new
topic. `answers.json` has their true topics by id, and stands in for a person who labels.
"""

import csv
import json
import random
import sys
from pathlib import Path

# Each topic has things, and what a customer says about one.
TOPICS = {
    "billing": (
        ["invoice", "monthly bill", "subscription fee", "card payment", "renewal charge"],
        [
            "the {} was taken twice",
            "the {} is higher than agreed",
            "I need a receipt for the {}",
            "the tax on my {} is wrong",
            "I want my money back for the last {}",
            "I do not recognise this {}",
        ],
    ),
    "delivery": (
        ["parcel", "package", "order", "shipment", "box"],
        [
            "my {} has not arrived",
            "the courier left the {} at the wrong house",
            "tracking for my {} has not changed in days",
            "my {} is stuck at the depot",
            "the {} should go to another address",
            "I want to know when my {} will come",
        ],
    ),
    "login": (
        ["password", "sign-in code", "username", "security key", "reset link"],
        [
            "my {} is not accepted",
            "I have lost my {}",
            "I am locked out after trying my {}",
            "the site says my {} has expired",
            "I never got the new {}",
            "I cannot sign in with my {}",
        ],
    ),
    "repair": (
        ["kettle", "blender", "toaster", "coffee machine", "mixer"],
        [
            "my {} will not switch on",
            "the {} smells of burning",
            "the lid of my {} has cracked",
            "my {} makes a grinding noise",
            "the {} stopped working after a week",
            "I need a spare part for the {}",
        ],
    ),
    "classes": (
        ["cooking class", "baking course", "pasta workshop", "chef's lesson", "tasting evening"],
        [
            "I would like two seats at the {}",
            "I wonder if children can join the {}",
            "I want to know who teaches the {}",
            "I need a vegetarian menu at the {}",
            "I am not sure what to bring to the {}",
            "I hope the {} suits beginners",
        ],
    ),
}
NEW_TOPIC = "classes"
OLD_TOPICS = [topic for topic in TOPICS if topic != NEW_TOPIC]

# Openings and closings.
EMAIL = (
    ["Dear team, ", "Good morning, ", "I am writing because ", "To whom it may concern: "],
    [". Kind regards.", ". Please advise.", ". Thank you in advance.", ". Yours sincerely."],
)
CHAT = (
    ["", "hi ", "hey, ", "hello?? ", "ok so ", "quick one: ", "um "],
    ["", " pls help", " thx", "!!", " asap", " any ideas", " cheers"],
)

Ticket = tuple[str, str]  # text and topic


def make_tickets(
    count: int, topics: list[str], style: tuple[list[str], ...], seed: str
) -> list[Ticket]:
    choice, tickets = random.Random(seed).choice, []
    for _ in range(count):
        things, sayings = TOPICS[topic := choice(topics)]
        text = choice(style[0]) + choice(sayings).format(choice(things)) + choice(style[1])
        tickets.append((text.lower() if style is CHAT else text, topic))
    return tickets


def write_table(path: Path, header: list[str], rows: list[tuple[str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    emails = make_tickets(160, OLD_TOPICS, EMAIL, "emails")
    write_table(folder / "emails.csv", ["text", "label"], emails)
    months = {"january": OLD_TOPICS, "february": OLD_TOPICS, "march": [*TOPICS, NEW_TOPIC]}
    answers = {}
    for month, topics in months.items():
        tickets = {
            f"{month}-{n}": it for n, it in enumerate(make_tickets(240, topics, CHAT, month))
        }
        rows = [(name, text) for name, (text, _) in tickets.items()]
        write_table(folder / f"{month}.csv", ["id", "text"], rows)
        answers |= {name: topic for name, (_, topic) in tickets.items()}
    (folder / "answers.json").write_text(json.dumps(answers), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
