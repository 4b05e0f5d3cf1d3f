"""The options that methods share. A job sets them in `params`."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

# Named, so that a method can change a default without restating its bounds.
Epochs = Annotated[int, Field(ge=1, le=1000, description="Rounds of `steps_per_epoch` steps")]
BatchSize = Annotated[int, Field(ge=2, le=1024, description="Items from each domain in a step")]
LearningRate = Annotated[float, Field(gt=0, le=1e6, description="The head's, at its peak")]
Neck = Annotated[
    Literal["adapter", "bottleneck", "batch_norm", "none"],
    Field(
        description="What stands between backbone and classifier. `adapter` starts from the "
        "control; the others are the papers' heads and start at random"
    ),
]
BackboneRate = Annotated[
    float, Field(ge=0, le=1, description="The backbone's learning rate as a share of the head's")
]


class InputOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    image_size: int | None = Field(
        None, ge=32, le=1024, description="Side of the input image; the backbone's own by default"
    )
    max_tokens: int | None = Field(
        None, ge=8, le=8192, description="Tokens kept of each text; the backbone's own by default"
    )


class TrainingOptions(InputOptions):
    epochs: Epochs = 4
    steps_per_epoch: int | None = Field(
        50,
        ge=1,
        le=100_000,
        description="null is one pass over the target, or over the source in a stage without it",
    )
    batch_size: BatchSize = 64
    optimizer: Literal["adamw", "sgd", "nesterov"] = Field(
        "adamw", description="Both kinds of SGD have momentum 0.9"
    )
    learning_rate: LearningRate = 2e-4
    backbone_rate: BackboneRate = 0.25
    weight_decay: float = Field(1e-3, ge=0, le=1, description="Of every trained weight")
    schedule: Literal["cosine", "constant", "inverse"] = Field(
        "cosine", description="`cosine` warms up first; `inverse` is (1 + 0.001 step)^-0.75"
    )
    neck: Neck = "adapter"
    neck_width: int = Field(256, ge=8, le=4096, description="Of the adapter or the bottleneck")
    augment: bool = Field(
        False, description='Random crops and flips; needs images and `trainable_blocks: "all"`'
    )
    tokens_per_text: int | None = Field(
        None,
        ge=4,
        le=8192,
        description="Random tokens of each text that a step reads, when the last blocks train; "
        "null is all",
    )

    @property
    def needs_augmented_view(self) -> list[str]:
        """The options that are switched on and need one."""
        return ["augment"] if self.augment else []
