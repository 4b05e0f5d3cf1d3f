"""A training job's datasets, and what its user should know about them."""

from dataclasses import dataclass
from pathlib import Path

from adaptd.datasets.stored import StoredDataset
from adaptd.models.encoder import Encoder
from adaptd.models.preprocessing import TextReader
from adaptd.schemas.report import Duplicates
from adaptd_worker.assessment.answers import Target
from adaptd_worker.features.items import Items, Source
from adaptd_worker.progress.events import Warned

_MANY_DUPLICATES = 0.05
_TEXTS_AT_ONCE = 64


@dataclass(frozen=True)
class JobData:
    source: Source | None  # None for a job that starts from a model whose source is gone
    target: Target

    @classmethod
    def read(cls, sources: list[Path], target: Path) -> "JobData":
        return cls(Source.pool(sources) if sources else None, Target.of(StoredDataset(target)))

    @property
    def duplicates(self) -> Duplicates:
        duplicates = Duplicates(within_target=self.target.repeated)
        if source := self.source:
            shared = set(source.items.digests).intersection(self.target.items.digests)
            duplicates.within_source, duplicates.across_domains = source.duplicates, len(shared)
        return duplicates

    def warnings(self, encoder: Encoder) -> list[Warned]:
        duplicates, source, target = self.duplicates, self.source, self.target.items
        assert source
        repeated = duplicates.within_source + duplicates.within_target
        many = repeated > _MANY_DUPLICATES * (len(source.items) + len(target))
        counts_and_messages = {
            "source_items_left_out": (
                source.left_out,
                "Source items with no label, no class or no readable content were left out",
            ),
            "target_items_unreadable": (
                self.target.dataset.digests.count(None),
                "Target items with no readable content get no label",
            ),
            "conflicting_labels": (
                len(source.items) - len(set(source.items.digests)),
                "Source items repeat another item's content under a different label",
            ),
            "shared_items": (duplicates.across_domains, "Target items are also in the source"),
            "duplicates": (many * repeated, "Items repeat another; each counts once in training"),
            "texts_truncated": (
                _count_truncated(encoder, source.items) + _count_truncated(encoder, target),
                "Texts are longer than the backbone reads; it sees their beginning and end",
            ),
        }
        return [
            Warned(code, f"{message} ({count:,}).")
            for code, (count, message) in counts_and_messages.items()
            if count
        ]


def _count_truncated(encoder: Encoder, items: Items) -> int:
    if encoder.preprocessing.modality != "text":
        return 0
    reader = encoder.read
    assert isinstance(reader, TextReader)
    suspects = [row for row in range(len(items)) if reader.may_truncate(items.size(row))]
    return sum(
        reader.count_truncated(
            items.contents([row])[0] for row in suspects[at : at + _TEXTS_AT_ONCE]
        )
        for at in range(0, len(suspects), _TEXTS_AT_ONCE)
    )
