"""An experiment's settings. Each is also a flag of `opg train`; the defaults are the paper's."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from opg.errors import UsageError

# What a setting must be, in words and as a test.
Rule = tuple[str, Callable[[Any], bool]]
_POSITIVE: Rule = ("more than 0", lambda value: 0 < value < math.inf)
_NOT_NEGATIVE: Rule = ("0 or more", lambda value: 0 <= value < math.inf)
_SHARE: Rule = ("between 0 and 1", lambda value: 0 <= value <= 1)
_SIDE: Rule = ("a positive multiple of 32", lambda value: value > 0 and value % 32 == 0)


def _one_of(*choices: object) -> Rule:
    return "one of " + ", ".join(map(str, choices)), lambda value: value in choices


_SWITCH = _one_of(True, False)

DECODERS = ("coherence", "nms", "argmax_nms", "agnostic_nms")
RUNTIMES = ("litert", "tensorflow")


def _setting(default: Any, rule: Rule, meaning: str) -> Any:
    return dataclasses.field(default=default, metadata={"rule": rule, "meaning": meaning})


@dataclasses.dataclass(frozen=True)
class Schedule:
    """How one stage is optimised."""

    steps: int = _setting(12_000, _NOT_NEGATIVE, "Training steps; 0 leaves the stage out.")
    batch_size: int = _setting(
        4, _POSITIVE, "Examples a step in all, rounded up to a multiple of the replicas."
    )
    optimizer: str = _setting("adam", _one_of("adam", "sgd"), "SGD has momentum 0.9.")
    learning_rate: float = _setting(1e-5, _POSITIVE, "The peak learning rate.")
    weight_decay: float = _setting(1e-4, _NOT_NEGATIVE, "The L2 penalty on kernels.")
    warmup_steps: int = _setting(0, _NOT_NEGATIVE, "Steps over which the rate rises from 0.")
    cosine_decay: bool = _setting(False, _SWITCH, "Lower the rate to 0 along a cosine.")


@dataclasses.dataclass(frozen=True)
class NetworkSettings(Schedule):
    """What the two networks' settings have in common."""

    frozen_norm_share: float = _setting(
        0.0, _SHARE, "The last share of the steps, in which batch norm uses its moving averages."
    )
    kept_work: float = _setting(
        1.0, _SHARE, "Under 1, low-rank compression keeps this share of the multiplications."
    )
    depth: int = _setting(50, _one_of(10, 18, 50), "The ResNet's depth.")
    height: int = _setting(1152, _SIDE, "Radiographs are scaled to this height.")
    width: int = _setting(2048, _SIDE, "Radiographs are scaled to this width.")


@dataclasses.dataclass(frozen=True)
class Segmentation(NetworkSettings):
    """The U-Net and its training."""

    crop: int = _setting(512, _SIDE, "The side of a training crop.")
    decoder_width: int = _setting(256, _SIDE, "Filters of the decoder's first level.")
    decoder_blocks: int = _setting(2, _POSITIVE, "Residual blocks a decoder level.")
    balanced_crops: bool = _setting(False, _SWITCH, "Centre crops evenly on the seven classes.")
    dice_weight: float = _setting(0.0, _NOT_NEGATIVE, "The weight of a Dice loss.")


@dataclasses.dataclass(frozen=True)
class Localization(NetworkSettings):
    """Mask R-CNN and its training."""

    functional_map: bool = _setting(True, _SWITCH, "Join the U-Net's map to the image.")
    degrade_maps: bool = _setting(True, _SWITCH, "Degrade the maps of training studies.")
    coordinates: bool = _setting(False, _SWITCH, "Join x and y channels to the image.")
    min_level: int = _setting(2, _one_of(2, 3, 4), "The feature pyramid's finest level.")
    max_level: int = _setting(6, _one_of(5, 6), "The feature pyramid's coarsest level.")
    pyramid_width: int = _setting(256, _POSITIVE, "Filters of the pyramid and the RPN.")
    anchor_size: float = _setting(8.0, _POSITIVE, "An anchor's side, in strides of its level.")
    tall_anchors: bool = _setting(False, _SWITCH, "Anchor ratios 0.3, 0.55, 1 for 0.5, 1, 2.")
    proposals: int = _setting(1000, _POSITIVE, "Proposals an image in training.")
    sampled_proposals: int = _setting(512, _POSITIVE, "Proposals that reach the loss.")
    foreground_share: float = _setting(0.25, _SHARE, "The most of those that are objects.")
    sampled_masks: int = _setting(128, _POSITIVE, "Masks an image that reach the loss.")
    candidates: int = _setting(300, _POSITIVE, "Proposals an image in prediction.")
    head_width: int = _setting(1024, _POSITIVE, "Units of the detection head's two layers.")
    mask_convs: int = _setting(4, _POSITIVE, "Convolutions of the mask head.")
    mask_width: int = _setting(256, _POSITIVE, "Filters of the mask head.")
    class_masks: bool = _setting(True, _SWITCH, "One mask a class, not one for all classes.")
    numbering_layers: int = _setting(
        0, _NOT_NEGATIVE, "Layers of a head that numbers all objects together; 0 for no such head."
    )
    implant_repeats: int = _setting(1, _POSITIVE, "Times an epoch shows a study with implants.")


@dataclasses.dataclass(frozen=True)
class WeakSupervision(Schedule):
    """REINFORCE on the detector's last layer (Eq. 2 and 3)."""

    samples: int = _setting(
        64, ("2 or more", lambda value: value >= 2), "Assignments drawn from each study."
    )
    coherence_weight: float = _setting(1.0, _NOT_NEGATIVE, "The weight of the loss of Eq. 3.")
    withheld_studies: int = _setting(
        0, _NOT_NEGATIVE, "Training studies that keep only their `missing` column; a third at most."
    )
    dense_studies: int = _setting(
        0, _NOT_NEGATIVE, "If not 0, all but this many training studies keep only that column."
    )
    seed: int = _setting(0, _NOT_NEGATIVE, "Joins --seed for this stage alone.")
    shuffle_labels: bool = _setting(
        False, _SWITCH, "Give each weak study another one's labels, as a control."
    )
    pool_size: int = _setting(
        0,
        _NOT_NEGATIVE,
        "Run the frozen layers once on this many augmented examples, and train on those outputs. "
        "With 0, every step has a new example.",
    )


@dataclasses.dataclass(frozen=True)
class Augmentation:
    """What is done to training images, beyond the paper's five augmentations."""

    mirror: bool = _setting(False, _SWITCH, "Mirror half of the images, swapping quadrants.")
    other_machines: bool = _setting(
        False, _SWITCH, "Also vary gamma, local contrast, sharpness, noise and the field of view."
    )
    dental_work: bool = _setting(False, _SWITCH, "Remove teeth; draw implants, crowns and bridges.")
    braces: float = _setting(
        0.0, _SHARE, "The share of examples with braces: drawn, or of studies flagged `braces`."
    )
    overlaps: float = _setting(0.0, _SHARE, "The share with closed jaws or crowded teeth.")
    annotations: float = _setting(0.0, _SHARE, "The share with lines, arrows or text drawn on.")
    impactions: float = _setting(0.0, _SHARE, "The share with a tooth moved into the bone.")
    consistency_weight: float = _setting(
        0.0, _NOT_NEGATIVE, "The weight of the U-Net's disagreement with itself on shifted copies."
    )


@dataclasses.dataclass(frozen=True)
class Charting:
    """How the networks' outputs become a chart."""

    decoder: str = _setting("coherence", _one_of(*DECODERS), "The model's default decoder.")
    close_look: bool = _setting(
        False, _SWITCH, "Find the jaws, and show them alone to both networks."
    )
    soft_fractions: bool = _setting(
        False, _SWITCH, "Score a finding by its mean probability, not its share of the pixels."
    )
    anatomy: bool = _setting(False, _SWITCH, "Add the teeth's order and their gaps to Eq. 1.")
    probabilities: bool = _setting(False, _SWITCH, "Score findings by a model fitted on `val`.")


@dataclasses.dataclass(frozen=True)
class Config:
    """Everything that decides what a run learns."""

    seed: int = _setting(0, _NOT_NEGATIVE, "Seeds weights, sampling and augmentation.")
    imagenet: bool = _setting(True, _SWITCH, "Start both ResNets from ImageNet weights.")
    start_share: float = _setting(
        0.0, _SHARE, "Average the trained weights with this share of those of --init_from."
    )
    augmentation: Augmentation = Augmentation()
    segmentation: Segmentation = Segmentation()
    localization: Localization = Localization(
        steps=100_000, batch_size=1, optimizer="sgd", learning_rate=1e-3
    )
    weak_supervision: WeakSupervision = WeakSupervision(
        steps=150_000, batch_size=1, optimizer="sgd", weight_decay=0.0
    )
    charting: Charting = Charting()

    def __post_init__(self) -> None:
        for name, value, field in settings(self):
            words, holds = field.metadata["rule"]
            if not holds(value):
                raise UsageError(f"--{name} must be {words}, not {value}")
        for smaller, larger in _AT_MOST:
            if self.flat()[smaller] > self.flat()[larger]:
                raise UsageError(f"--{smaller} must not exceed --{larger}")
        if self.localization.max_level == 6 and (
            self.localization.height % 64 or self.localization.width % 64
        ):
            raise UsageError("--localization.max_level=6 needs sides that are multiples of 64")
        for name, (other, wanted) in _NEEDS:
            if self.flat()[name] and bool(self.flat()[other]) != wanted:
                raise UsageError(
                    f"--{name} needs --{other}{' of 1 or more' if wanted else '=false'}"
                )
        if self.imagenet and 10 in (self.segmentation.depth, self.localization.depth):
            raise UsageError("depth 10 has no ImageNet weights: add --noimagenet")

    @property
    def segmented_size(self) -> tuple[int, int]:
        """The U-Net's input in prediction. The jaws' crop keeps about the whole image's scale."""
        height, width = self.segmentation.height, self.segmentation.width
        if not self.charting.close_look:
            return height, width
        return 32 * round(height / 32 * 2 / 3), 32 * round(width / 32 * 3 / 4)

    def flat(self) -> dict[str, Any]:
        """Every setting by its flag's name, such as `segmentation.steps`."""
        return {name: value for name, value, _ in settings(self)}

    def changes_from(self, base: "Config") -> dict[str, Any]:
        """Our value of each setting that `base` has otherwise: the inverse of `override`."""
        theirs = base.flat()
        return {name: value for name, value in self.flat().items() if value != theirs[name]}

    def override(self, values: Mapping[str, Any]) -> "Config":
        """A copy with the settings that `values` names replaced."""
        if unknown := sorted(values.keys() - self.flat().keys()):
            raise UsageError(f"unknown settings: {', '.join(unknown)}")
        changes: dict[str, Any] = {}
        for name, value in values.items():
            group, _, key = name.rpartition(".")
            if group:
                section = changes.get(group, getattr(self, group))
                changes[group] = dataclasses.replace(section, **{key: value})
            else:
                changes[key] = value
        return dataclasses.replace(self, **changes)


_AT_MOST = (
    ("segmentation.crop", "segmentation.height"),
    ("segmentation.crop", "segmentation.width"),
    ("localization.sampled_proposals", "localization.proposals"),
    ("localization.sampled_masks", "localization.sampled_proposals"),
)

_NO_MAP, _HEAD = ("localization.functional_map", False), ("localization.numbering_layers", True)
_NEEDS = (
    ("augmentation.dental_work", _NO_MAP),
    ("augmentation.braces", _NO_MAP),
    ("augmentation.overlaps", _NO_MAP),
    ("augmentation.annotations", _NO_MAP),
    ("augmentation.impactions", _NO_MAP),
    ("charting.close_look", _NO_MAP),
    ("charting.close_look", _HEAD),
    ("charting.anatomy", _HEAD),
    ("charting.probabilities", _HEAD),
)


def settings(section: Any, prefix: str = "") -> Iterator[tuple[str, Any, dataclasses.Field]]:
    """The flag name, value and field of every setting in `section`."""
    for field in dataclasses.fields(section):
        value = getattr(section, field.name)
        if dataclasses.is_dataclass(value):
            yield from settings(value, f"{field.name}.")
        else:
            yield prefix + field.name, value, field
