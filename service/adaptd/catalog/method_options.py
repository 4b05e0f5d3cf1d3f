"""Each method's own options. The defaults are tuned for a frozen backbone on a CPU."""

from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from adaptd.catalog.options import (
    BackboneRate,
    BatchSize,
    Epochs,
    LearningRate,
    Neck,
    TrainingOptions,
)

Weight = Annotated[float, Field(ge=0, le=1000)]
Temperature = Annotated[float, Field(ge=0.1, le=100)]
SourceEpochs = Annotated[
    int, Field(ge=0, le=1000, description="Epochs on the source alone, before `epochs` of adapting")
]


class SelfTrainingOptions(TrainingOptions):
    target_weight: Weight = Field(1.0, description="Weight of the pseudo-label loss")


class CstOptions(TrainingOptions):
    cycle_weight: Weight = Field(1.0, description="Weight of the cycle loss")
    ridge: float = Field(1e-3, ge=1e-4, le=100, description="Penalty of the target classifier")
    entropy_weight: Weight = Field(3.0, description="Weight of the Tsallis entropy")
    entropy_form: Literal["paper", "code"] = Field(
        "code",
        description="`paper` averages over items; `code`, the authors' released form, over classes",
    )
    alpha: float | None = Field(
        None, ge=1, le=2, description="The entropic index; null chooses it before each epoch"
    )
    temperature: Temperature = Field(2.0, description="Softens predictions for the entropy")
    fixmatch_weight: Weight = Field(0.0, description="Weight of FixMatch; needs `augment`")
    fixmatch_threshold: float = Field(
        0.97, ge=0, le=1, description="Confidence from which FixMatch uses a pseudo-label"
    )
    sam_radius: float = Field(
        0.0, ge=0, le=10, description="Radius of adaptive SAM, which doubles a step's cost"
    )

    @field_validator("fixmatch_weight")
    @classmethod
    def _has_two_views(cls, weight: float, info: ValidationInfo) -> float:
        if weight and not info.data.get("augment"):
            raise PydanticCustomError(
                "needs_augment",
                "FixMatch needs augmented views. Set it to 0, or set params.augment, which takes "
                'images and trainable_blocks "all"',
            )
        return weight


class AfnOptions(TrainingOptions):
    # Without batch norm, the cheapest way to longer features is one huge offset for all items.
    neck: Neck = "bottleneck"
    epochs: Epochs = 6
    learning_rate: LearningRate = 3e-3
    backbone_rate: BackboneRate = 0.02
    norm_weight: Weight = Field(0.05, description="Weight of the feature-norm penalty")
    dropout: float = Field(0.5, ge=0, le=0.9, description="Rate of L2-preserving dropout")


class SafnOptions(AfnOptions):
    neck: Literal["bottleneck", "batch_norm", "none"] = Field(
        "bottleneck",
        description="What stands between backbone and classifier. SAFN would collapse an `adapter`",
    )
    norm_step: float = Field(1.0, ge=0, le=10, description="How much longer each feature should be")
    entropy_weight: Weight = Field(0.1, description="Weight of the target's entropy")


class HafnOptions(AfnOptions):
    epochs: Epochs = 4
    source_epochs: SourceEpochs = 2
    radius: float | None = Field(
        None, gt=0, le=200, description="The mean norm to reach; null is 1.25 √(feature width)"
    )


class MokaAdaOptions(TrainingOptions):
    source_epochs: SourceEpochs = 2
    adaptation_rate: float = Field(
        0.2, gt=0, le=100, description="The second step's learning rate as a share of the first's"
    )
    adversarial_weight: Weight = Field(1.0, description="Weight of fooling the discriminator")
    mmd_weight: Weight = Field(1.0, description="Weight of the constraint on features (ISC)")
    distillation_weight: Weight = Field(1.0, description="Weight of the constraint on logits (FSC)")
    temperature: Temperature = Field(20.0, description="Of the distillation")
    discriminator_width: int = Field(256, ge=8, le=4096, description="Of its two hidden layers")
    discriminator_clamp: float = Field(0.01, gt=0, le=10, description="Bound on its weights")
    discriminator_reads: Literal["target_encoder", "source_encoder"] = Field(
        "target_encoder", description="Whose features of the source the discriminator learns from"
    )


class CdTransOptions(TrainingOptions):
    batch_size: BatchSize = 16
    source_epochs: SourceEpochs = 1
    label_smoothing: float = Field(0.1, ge=0, le=0.5, description="In the epochs on the source")
    pair_every: int = Field(2, ge=1, le=1000, description="Epochs between two pairings")
    target_weight: Weight = Field(1.0, description="Weight of the pseudo-label loss")
    distillation_weight: Weight = Field(
        1.0, description="Weight of learning from the cross-attention branch"
    )


class DannOptions(TrainingOptions):
    adversarial_weight: Weight = Field(1.0, description="Weight of the reversed gradient")
    ramp_steps: int = Field(
        100,
        ge=1,
        le=100_000,
        description="Steps until the reversal has 46% of its weight",
    )
    discriminator_width: int = Field(256, ge=8, le=4096, description="Of its two hidden layers")


class CdanOptions(DannOptions):
    entropy_conditioning: bool = Field(True, description="Sure items count more (CDAN+E)")


class MccOptions(TrainingOptions):
    confusion_weight: Weight = Field(1.0, description="Weight of the class confusion")
    temperature: Temperature = Field(2.5, description="Softens the target's predictions")


class CoralOptions(TrainingOptions):
    covariance_weight: Weight = Field(1.0, description="Weight of the gap between covariances")
    mean_weight: Weight = Field(1.0, description="Weight of the gap between means")


class ShotOptions(TrainingOptions):
    source_epochs: SourceEpochs = 2
    entropy_weight: Weight = Field(1.0, description="Weight of making each prediction sure")
    diversity_weight: Weight = Field(1.0, description="Weight of using all classes equally")
    target_weight: Weight = Field(0.3, description="Weight of the pseudo-label loss")
