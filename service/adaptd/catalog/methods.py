"""Each method's name, options and limits, declared once."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field

from adaptd.catalog import method_options, recipes
from adaptd.catalog.options import InputOptions, TrainingOptions
from adaptd.catalog.recipes import PaperRecipe
from adaptd.schemas.common import Modality

Depth = int | Literal["all"]


@dataclass(frozen=True)
class Method:
    name: str
    title: str
    summary: str
    options: type[InputOptions]
    paper: str | None = None
    modalities: tuple[Modality, ...] = ("image", "text")
    min_blocks: int = 0
    chooses_blocks: bool = False
    needs_vision_transformer: bool = False
    # Defaults that change when backbone blocks are trained, since a step then costs far more.
    deep_params: dict[str, Any] = field(default_factory=dict)
    paper_recipes: dict[Modality, PaperRecipe] = field(default_factory=dict)


# Half the items of a frozen job at a higher rate, which AFN has already. With fewer items the head
# ends less adapted than on a frozen backbone. Tuned on amazon→webcam with DeiT-S.
_DEEP_AFN = {"batch_size": 32, "tokens_per_text": 64}
_DEEP = _DEEP_AFN | {"learning_rate": 5e-4, "backbone_rate": 0.2}
_AFN_PAPER = "Xu, Li, Yang and Lin: Larger Norm More Transferable (ICCV 2019)"

METHODS = {
    method.name: method
    for method in (
        Method(
            "auto",
            "Automatic",
            "Tries several candidates and chooses without target labels; keeps the source-only "
            "model when the evidence is weak.",
            InputOptions,
            chooses_blocks=True,
        ),
        Method(
            "source_only",
            "Source only",
            "Trains on the source labels and ignores the target.",
            TrainingOptions,
            deep_params=_DEEP,
        ),
        Method(
            "self_training",
            "Self-training",
            "Also trains on the target items that the model is surest of.",
            method_options.SelfTrainingOptions,
            deep_params=_DEEP,
        ),
        Method(
            "cst",
            "Cycle self-training",
            "Learns features on which a classifier fitted to the target's pseudo-labels also "
            "gets the source right.",
            method_options.CstOptions,
            paper="Liu, Wang and Long: Cycle Self-Training for Domain Adaptation (NeurIPS 2021)",
            deep_params=_DEEP,
            paper_recipes=recipes.CST,
        ),
        Method(
            "safn",
            "Stepwise adaptive feature norm",
            "Lengthens the features of both domains a little at every step.",
            method_options.SafnOptions,
            paper=_AFN_PAPER,
            deep_params=_DEEP_AFN,
            paper_recipes=recipes.SAFN,
        ),
        Method(
            "hafn",
            "Hard adaptive feature norm",
            "Pulls the mean feature norm of both domains to one radius.",
            method_options.HafnOptions,
            paper=_AFN_PAPER,
            deep_params=_DEEP_AFN,
            paper_recipes=recipes.HAFN,
        ),
        Method(
            "moka_ada",
            "Moka-ADA",
            "Trains a target encoder to fool a domain discriminator while it keeps what the "
            "source encoder knew.",
            method_options.MokaAdaOptions,
            paper="Zhang, Li and Wu: Moka-ADA (The Journal of Supercomputing 79, 2023)",
            deep_params=_DEEP,
            paper_recipes=recipes.MOKA_ADA,
        ),
        Method(
            "cdtrans",
            "CDTrans",
            "Pairs similar source and target images, and learns from cross-attention between them.",
            method_options.CdTransOptions,
            paper="Xu, Chen, Wang, Wang, Li and Jin: CDTrans (ICLR 2022)",
            modalities=("image",),
            min_blocks=1,
            needs_vision_transformer=True,
            paper_recipes=recipes.CDTRANS,
        ),
        Method(
            "dann",
            "DANN",
            "Learns features from which a discriminator cannot tell the domain.",
            method_options.DannOptions,
            paper="Ganin and others: Domain-Adversarial Training of Neural Networks (JMLR 2016)",
            deep_params=_DEEP,
        ),
        Method(
            "cdan",
            "CDAN",
            "DANN with a discriminator that also sees the predicted class.",
            method_options.CdanOptions,
            paper="Long, Cao, Wang and Jordan: Conditional Adversarial Domain Adaptation "
            "(NeurIPS 2018)",
            deep_params=_DEEP,
        ),
        Method(
            "mcc",
            "Minimum class confusion",
            "Penalises target predictions that are split between classes.",
            method_options.MccOptions,
            paper="Jin, Wang, Long and Wang: Minimum Class Confusion (ECCV 2020)",
            deep_params=_DEEP,
        ),
        Method(
            "coral",
            "Deep CORAL",
            "Matches the feature means and covariances of the two domains.",
            method_options.CoralOptions,
            paper="Sun and Saenko: Deep CORAL (ECCV Workshops 2016)",
            deep_params=_DEEP,
        ),
        Method(
            "shot",
            "SHOT",
            "Freezes the source classifier and fits the features to it on the target alone.",
            method_options.ShotOptions,
            paper="Liang, Hu and Feng: Do We Really Need to Access the Source Data? (ICML 2020)",
            deep_params=_DEEP,
        ),
    )
}


class MethodInfo(BaseModel):
    name: str
    title: str
    summary: str
    paper: str | None
    modalities: list[Modality]
    min_blocks: int
    chooses_blocks: bool = Field(description="Whether the data decide `trainable_blocks`' default")
    options: dict[str, Any] = Field(description="JSON schema of `params`")
    deep_params: dict[str, Any] = Field(description="Defaults when backbone blocks are trained")
    paper_recipes: dict[Modality, PaperRecipe]


def describe_methods() -> list[MethodInfo]:
    return [
        MethodInfo.model_validate(vars(method) | {"options": method.options.model_json_schema()})
        for method in METHODS.values()
    ]
