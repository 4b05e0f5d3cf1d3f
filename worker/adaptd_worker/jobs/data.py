"""A training job's datasets, and what its user should know about them."""

from dataclasses import dataclass
from pathlib import Path

from adaptd.datasets.stored import StoredDataset
from adaptd.models.encoder import Encoder
from adaptd.models.preprocessing import TextReader
from adaptd.schemas.report import Duplicates
from adaptd_worker.assessment.report import TargetItems
from adaptd_worker.features.items import Items, Source
from adaptd_worker.progress.events import Warned

_MANY_DUPLICATES = 0.05
_TEXTS_AT_ONCE = 1024


@dataclass(frozen=True)
class JobData:
    source: Source
    target: Items
    target_dataset: StoredDataset

    @classmethod
    def read(cls, sources: list[Path], target: Path) -> "JobData":
        dataset = StoredDataset(target)
        return cls(Source.pool(sources), Items.of(dataset), dataset)

    @property
    def target_items(self) -> TargetItems:
        indexes = [index for _, index in self.target.places]
        return TargetItems([self.target_dataset.ids[index] for index in indexes], indexes)

    @property
    def duplicates(self) -> Duplicates:
        readable = sum(digest is not None for digest in self.target_dataset.digests)
        return Duplicates(
            within_source=self.source.duplicates,
            within_target=readable - len(self.target),
            across_domains=len(set(self.source.items.digests).intersection(self.target.digests)),
        )

    def warnings(self, encoder: Encoder) -> list[Warned]:
        duplicates, source = self.duplicates, self.source
        repeated = duplicates.within_source + duplicates.within_target
        many = repeated > _MANY_DUPLICATES * (len(source.items) + len(self.target))
        counts_and_messages = {
            "source_items_left_out": (
                source.left_out,
                "Source items with no label or no readable content were left out",
            ),
            "target_items_unreadable": (
                self.target_dataset.digests.count(None),
                "Target items with no readable content get no label",
            ),
            "conflicting_labels": (
                len(source.items) - len(set(source.items.digests)),
                "Source items repeat another item's content under a different label",
            ),
            "shared_items": (duplicates.across_domains, "Target items are also in the source"),
            "duplicates": (many * repeated, "Items repeat another; each counts once in training"),
            "texts_truncated": (
                self._count_truncated(encoder),
                "Texts are longer than the backbone reads; it sees their beginning and end",
            ),
        }
        return [
            Warned(code, f"{message} ({count:,}).")
            for code, (count, message) in counts_and_messages.items()
            if count
        ]

    def _count_truncated(self, encoder: Encoder) -> int:
        if encoder.preprocessing.modality != "text":
            return 0
        reader = encoder.read
        assert isinstance(reader, TextReader)
        return sum(
            reader.count_truncated(
                items.contents(range(len(items))[start : start + _TEXTS_AT_ONCE])
            )
            for items in (self.source.items, self.target)
            for start in range(0, len(items), _TEXTS_AT_ONCE)
        )
