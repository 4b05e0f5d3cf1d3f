"""Which labels are one class, and which are nearly so."""

import pytest

from adaptd.datasets.spellings import ClassFinder, near_duplicates, pool_classes


@pytest.mark.parametrize(
    ("counts", "pairs"),
    [
        ({"good": 10, "bad": 10, "good.": 1}, [("good.", "good")]),
        ({"positive": 50, "postive": 2, "negative": 50}, [("postive", "positive")]),
        (
            {"billing": 50, "biliing": 1, "Billing": 1},
            [("Billing", "billing"), ("biliing", "billing")],
        ),
        ({"smart home": 30, "smart_home": 30}, [("smart_home", "smart home")]),
        ({"A": 30, "a": 30, "C": 30, "C++": 30, "horse": 30, "house": 30}, []),
        ({"cat": 50, "car": 1, "level 1": 50, "level 2": 1, "1": 50, "-1": 1}, []),
    ],
)
def test_near_duplicates(counts, pairs):
    assert near_duplicates(counts) == pairs


def test_a_slip_is_found_among_thousands_of_classes():
    counts = {f"product category {number}": 20 for number in range(5000)}
    slip = "product catgory 77"
    assert near_duplicates(counts | {slip: 1}) == [(slip, "product category 77")]


def test_a_label_finds_its_exact_spelling_else_the_only_one():
    finder = ClassFinder(["A", "a", "Spam", "No Way", "NO WAY"])
    labels = ["A", " a", "SPAM ", "no way", "ham"]
    assert list(map(finder.find, labels)) == ["A", "a", "Spam", None, None]


def test_pooling_merges_spellings_unless_one_dataset_keeps_them_apart():
    pooled = pool_classes([{"A": 1, "a": 5, "Spam": 1}, {"A": 1, "spam": 2}])
    assert pooled == {"A": "A", "a": "a", "Spam": "spam", "spam": "spam"}
