"""The papers' own settings, for `recipe: "paper"`. They are meant for a GPU."""

from dataclasses import dataclass
from typing import Any

from adaptd.catalog.backbones import BERT_BASE, RESNET_50
from adaptd.schemas.common import Modality


@dataclass(frozen=True)
class PaperRecipe:
    """A paper's own settings for one modality. It always trains every block."""

    backbone: str
    params: dict[str, Any]


Recipes = dict[Modality, PaperRecipe]


_DEIT_SMALL = "timm/deit_small_distilled_patch16_224.fb_in1k"

_CST = {
    "steps_per_epoch": 1000,
    "batch_size": 28,
    "optimizer": "sgd",
    "learning_rate": 0.005,
    "backbone_rate": 0.1,
    "weight_decay": 1e-3,
    "schedule": "inverse",
    "neck": "bottleneck",
    "ridge": 1e-3,
    # The authors' code, since on text the paper's form gives every item one class. Their 0.015
    # weighs a sum over Office-Home's 65 classes; ours is a mean.
    "entropy_form": "code",
    "entropy_weight": 0.975,
    "alpha": 1.9,
    "temperature": 2.5,
}
CST: Recipes = {
    # The authors' Office-Home run.
    "image": PaperRecipe(
        RESNET_50,
        _CST
        | {
            "epochs": 30,
            "neck_width": 2048,
            "augment": True,
            "cycle_weight": 2.0,
            "fixmatch_weight": 0.5,
            "sam_radius": 0.5,
        },
    ),
    "text": PaperRecipe(
        BERT_BASE,
        _CST
        | {
            "epochs": 20,
            "max_tokens": 128,
            "neck_width": 1024,
            "cycle_weight": 1.0,
        },
    ),
}

_AFN = {
    "steps_per_epoch": None,
    "batch_size": 32,
    "optimizer": "sgd",
    "learning_rate": 1e-3,
    "backbone_rate": 1.0,
    "weight_decay": 5e-4,
    "schedule": "constant",
    "neck": "bottleneck",
    "neck_width": 1000,
    "augment": True,
    "norm_weight": 0.05,
    "dropout": 0.5,
}
SAFN: Recipes = {
    "image": PaperRecipe(RESNET_50, _AFN | {"epochs": 100, "norm_step": 1.0, "entropy_weight": 0.1})
}
HAFN: Recipes = {
    "image": PaperRecipe(RESNET_50, _AFN | {"source_epochs": 60, "epochs": 60, "radius": 25.0})
}

# The paper has no code; these are the settings of its predecessor, AAD.
MOKA_ADA: Recipes = {
    "text": PaperRecipe(
        BERT_BASE,
        {
            "max_tokens": 128,
            "source_epochs": 3,
            "epochs": 3,
            "steps_per_epoch": None,
            "batch_size": 64,
            "optimizer": "adamw",
            "learning_rate": 5e-5,
            "backbone_rate": 1.0,
            "adaptation_rate": 0.2,
            "weight_decay": 0.0,
            "schedule": "constant",
            "neck": "none",
            "adversarial_weight": 1.0,
            "mmd_weight": 1.0,
            "distillation_weight": 1.0,
            "temperature": 20.0,
            "discriminator_width": 3072,
            "discriminator_clamp": 0.01,
            "discriminator_reads": "target_encoder",
        },
    )
}

CDTRANS: Recipes = {
    "image": PaperRecipe(
        _DEIT_SMALL,
        {
            "source_epochs": 10,
            "epochs": 40,
            "steps_per_epoch": None,
            "batch_size": 64,
            "optimizer": "sgd",
            "learning_rate": 0.008,
            "backbone_rate": 1.0,
            "weight_decay": 1e-4,
            "schedule": "cosine",
            "neck": "batch_norm",
            "augment": True,
            "label_smoothing": 0.1,
            "pair_every": 10,
            "target_weight": 1.0,
            "distillation_weight": 1.0,
        },
    )
}
