"""Training examples. Each is a function of its index, so a resumed run sees the same ones."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from opg import dentition
from opg.config import Config
from opg.data.augmentation import machines
from opg.data.augmentation.augmenter import Augmenter, Warp, degrade_map
from opg.data.augmentation.confounders import Confounders, crown_centre
from opg.data.augmentation.dental_work import Scene
from opg.data.augmentation.shifted_copy import shifted_copy
from opg.data.study import BRACES, MAX_OBJECTS, LabelledObject, Study, read_functional_map
from opg.dentition import Function
from opg.ink.erasing import erase_ink
from opg.reading.radiograph import Radiograph, read_radiograph
from opg.resizing import scale_labels, scale_pixels
from opg.training import progress

Example = dict[str, np.ndarray]
Examples = Callable[[int], Example]
# Grey pixels to the U-Net's uint8 [height, width, 7] probabilities at the detector's size.
Segmenter = Callable[[np.ndarray], np.ndarray]

_MASK_SIDE = 56
_CENTRES_A_CLASS = 64
_THUMBNAIL_STEP = 8
_TREATED_CROPS = 0.2  # the share of the U-Net's crops that show drawn dental work
_REAL_BRACES = 0.45  # the share of its crops with braces that show real ones, if there are any
_PLAIN_CROWNS = 0.55  # the share of those with drawn braces or overlaps that are of any back tooth
_CLOSEST_VIEW = 1.5  # about how much the tightest field of view enlarges a radiograph


def _store(path: Path, array: np.ndarray) -> Path:
    """Keeps a scaled copy on disk, where worker processes share it and memory stays flat."""
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, array)
    return path


def _load(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))


def _confounders(config: Config, index: int) -> Confounders:
    """Chosen by a generator of their own, so an example without any is as if all were off."""
    return Confounders.choose(np.random.default_rng([config.seed, index, 3]), config.augmentation)


class SegmentationExamples:
    """Augmented crops with their functional maps."""

    def __init__(self, studies: Sequence[Study], config: Config, cache_dir: Path) -> None:
        self._config = config
        self._augmenter = Augmenter(config.augmentation)
        self._paths: list[Path] = []
        self._objects: list[list[LabelledObject]] = []
        # For each class that occurs, the studies that show it and some of its pixels there.
        self._centres: dict[int, list[tuple[int, np.ndarray]]] = {}
        self._has_braces = [BRACES in study.flags for study in studies]
        # The crowns of back teeth, each with its study, by whether that has braces.
        self._crowns: dict[bool, list[tuple[int, np.ndarray]]] = {False: [], True: []}
        for index, study in enumerate(studies):
            radiograph, _ = erase_ink(read_radiograph(study.image_path))
            pair = self._scaled_pair(study, radiograph)
            objects = _scaled_objects(study, radiograph, pair[0])
            self._objects.append(objects if study.numbering_is_sound else [])
            self._paths.append(_store(cache_dir / f"{index}.npy", pair))
            self._note_centres(index, pair[1])
            back = [tooth for tooth in objects if 3 <= (tooth.fdi or 0) % 10 <= 7]
            self._crowns[self._has_braces[index]] += [(index, crown_centre(t)) for t in back]

    def __call__(self, index: int) -> Example:
        rng = np.random.default_rng([self._config.seed, index])
        scene, centre = self._draw_scene(rng, index)
        crop = self._config.segmentation.crop
        warp = self._augmenter.warp(rng, (crop, crop), centre)
        image = self._augmenter.tones(rng, warp.image(scene.pixels))
        thumbnail = scene.pixels[::_THUMBNAIL_STEP, ::_THUMBNAIL_STEP, None]
        example = {
            "image": image[..., None],
            "whole": np.ascontiguousarray(thumbnail),
            "classes": warp.labels(scene.classes),
        }
        if self._config.augmentation.consistency_weight:
            copy, shift = shifted_copy(rng, image)
            example |= {"copy": copy[..., None], "shift": shift}
        return example

    def _draw_scene(self, rng: np.random.Generator, index: int) -> tuple[Scene, np.ndarray]:
        """A study with all that is drawn into it, and the centre of its crop."""
        crop, confounders = self._config.segmentation.crop, _confounders(self._config, index)
        study, centre = self._draw_crown(rng, confounders) or self._draw_centre(rng)
        pixels, classes = _load(self._paths[study])
        scene = Scene(pixels, classes, self._objects[study])
        treats = self._config.augmentation.dental_work and rng.random() < _TREATED_CROPS
        if treats and (treated := scene.treat_run(rng, gap_share=0.1)) is not None:
            centre = treated + rng.normal(0, 25, 2)
        if self._has_braces[study]:
            confounders = confounders.with_real_braces()
        return scene, confounders.draw_on_crop(rng, scene, centre, crop)

    def _scaled_pair(self, study: Study, radiograph: Radiograph) -> np.ndarray:
        assert study.functional_path is not None
        height, width = self._config.segmentation.height, self._config.segmentation.width
        labels = radiograph.framing.view(read_functional_map(study.functional_path))
        classes = scale_labels(labels, height, width)
        return np.stack([scale_pixels(radiograph.view, height, width), classes])

    def _note_centres(self, study: int, classes: np.ndarray) -> None:
        rng = np.random.default_rng([self._config.seed, study])
        for function in Function:
            where = np.flatnonzero(classes == function)
            if where.size:
                y, x = np.unravel_index(rng.choice(where, _CENTRES_A_CLASS), classes.shape)
                self._centres.setdefault(function, []).append((study, np.column_stack([x, y])))

    def _draw_crown(
        self, rng: np.random.Generator, confounders: Confounders
    ) -> tuple[int, np.ndarray] | None:
        """At times, a hard negative. Balanced crops seldom show a crown that has no dental work."""
        if confounders.braces and self._crowns[True] and rng.random() < _REAL_BRACES:
            crowns = self._crowns[True]
        elif (confounders.braces or confounders.overlaps) and rng.random() < _PLAIN_CROWNS:
            crowns = self._crowns[False]
        else:
            crowns = []
        if not crowns:
            return None
        study, crown = crowns[rng.integers(len(crowns))]
        return study, crown + rng.uniform(-0.2, 0.2, 2) * self._config.segmentation.crop

    def _draw_centre(self, rng: np.random.Generator) -> tuple[int, np.ndarray]:
        settings = self._config.segmentation
        if not settings.balanced_crops:
            margin = settings.crop / 2
            far = settings.width - margin, settings.height - margin
            return int(rng.integers(len(self._paths))), rng.uniform(margin, far)
        showing = self._centres[rng.choice(sorted(self._centres))]
        study, centres = showing[rng.integers(len(showing))]
        return study, rng.choice(centres) + rng.uniform(-0.3, 0.3, size=2) * settings.crop


@dataclasses.dataclass(frozen=True, eq=False)
class _ScaledStudy:
    image_path: Path
    map_path: Path | None
    objects: list[LabelledObject]  # in the scaled image's pixels
    has_braces: bool


class _WholeStudyExamples:
    """Augmented radiographs with the U-Net's maps, each study once an epoch.

    Only the studies of the examples at `indices` are prepared, so a short run starts at once.
    """

    def __init__(
        self,
        studies: Sequence[Study],
        config: Config,
        cache_dir: Path,
        segment: Segmenter,
        indices: Sequence[int],
    ) -> None:
        self._config = config
        self._augmenter = Augmenter(config.augmentation)
        self._epoch: list[int] = []
        for number, study in enumerate(studies):
            has_implant = any(labelled.kind == "implant" for labelled in study.objects or ())
            self._epoch += [number] * (config.localization.implant_repeats if has_implant else 1)
        # Any two epochs' worth of consecutive indices span a whole one.
        spanning = indices[: 2 * len(self._epoch)] if isinstance(indices, range) else indices
        needed = {self._study_at(index) for index in spanning}
        self._scaled = {
            number: self._scale(studies[number], cache_dir / str(number), segment)
            for number in progress.logged(sorted(needed), "preparing study")
        }

    def _study_at(self, index: int) -> int:
        return self._epoch[shuffled_index(self._config.seed, index, len(self._epoch))]

    def _scale(self, study: Study, stem: Path, segment: Segmenter) -> _ScaledStudy:
        settings = self._config.localization
        radiograph, _ = erase_ink(read_radiograph(study.image_path))
        pixels = radiograph.view
        # A close view needs more detail than the detector's size holds; the maps have no more.
        close = self._config.augmentation.other_machines and not settings.functional_map
        zoom = _CLOSEST_VIEW if close else 1
        image = scale_pixels(pixels, round(settings.height * zoom), round(settings.width * zoom))
        map_path = stem.with_suffix(".map.npy") if settings.functional_map else None
        if map_path and not map_path.exists():  # The second stage leaves its maps for the third.
            _store(map_path, segment(pixels))
        objects = _scaled_objects(study, radiograph, image)
        image_path = _store(stem.with_suffix(".npy"), image)
        return _ScaledStudy(image_path, map_path, objects, BRACES in study.flags)

    def _draw(self, index: int, degrade: bool) -> tuple[_ScaledStudy, Warp, Example]:
        scaled = self._scaled[self._study_at(index)]
        rng = np.random.default_rng([self._config.seed, index, 1])
        scene, settings = self._draw_scene(rng, scaled, index), self._config.localization
        size = np.array(scene.pixels.shape[::-1])
        # The view holds the places of teeth that were removed, and of one that was moved.
        shown = [*scaled.objects, *(o for o in scene.objects if o.kind == "tooth")]
        arches = machines.arches_box([p / size for o in shown for p in o.polygons])
        scaled = dataclasses.replace(scaled, objects=scene.objects)
        warp = self._augmenter.whole_warp(rng, (settings.height, settings.width), size, arches)
        example = {"image": self._augmenter.tones(rng, warp.image(scene.pixels))[..., None]}
        if scaled.map_path:
            functional = warp.image(_load(scaled.map_path))
            example["functional"] = degrade_map(rng, functional) if degrade else functional
        return scaled, warp, example

    def _draw_scene(self, rng: np.random.Generator, scaled: _ScaledStudy, index: int) -> Scene:
        pixels, confounders = _load(scaled.image_path), _confounders(self._config, index)
        scene = Scene(pixels, np.full_like(pixels, Function.TOOTH), scaled.objects)
        if self._config.augmentation.dental_work:
            scene.treat_mouth(rng)
        if scaled.has_braces:
            confounders = confounders.with_real_braces()
        confounders.draw_on_whole(rng, scene)
        return scene


def _scaled_objects(
    study: Study, radiograph: Radiograph, scaled: np.ndarray
) -> list[LabelledObject]:
    """The outlines in the pixels of `scaled`, which shows the radiograph without its border."""
    framing = radiograph.framing
    scale = scaled.shape[::-1] / framing.size
    return [labelled.moved(scale, framing.origin) for labelled in study.objects or ()]


def shuffled_index(seed: int, index: int, count: int) -> int:
    """Which of `count` items comes at `index`, if each epoch has them all in another order."""
    epoch, place = divmod(index, count)
    return int(_shuffled(seed, epoch, count)[place])


@functools.lru_cache(maxsize=4)
def _shuffled(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch, 2]).permutation(count)


class DenseExamples(_WholeStudyExamples):
    """Examples with a box, class, site and mask an object, padded with -1 as Garden expects."""

    def __call__(self, index: int) -> Example:
        scaled, warp, example = self._draw(index, self._config.localization.degrade_maps)
        boxes = np.full((MAX_OBJECTS, 4), -1, np.float32)
        classes = np.full(MAX_OBJECTS, -1, np.int32)
        sites = np.full(MAX_OBJECTS, -1, np.int32)
        masks = np.zeros((MAX_OBJECTS, _MASK_SIDE, _MASK_SIDE), np.uint8)
        size = example["image"].shape[1::-1]
        for row, labelled in enumerate(scaled.objects):
            polygons = [warp.points(polygon) for polygon in labelled.polygons]
            points = np.concatenate(polygons)
            low, high = np.clip([points.min(axis=0), points.max(axis=0)], 0, size)
            if (high - low).min() >= 2:  # Otherwise it has left the frame.
                boxes[row] = *low[::-1], *high[::-1]
                fdi = _number(labelled, warp.mirrored)
                classes[row] = dentition.detection_class(labelled.kind, fdi)
                sites[row] = dentition.SITE_INDEX[fdi] if fdi else -1
                _fill(masks[row], [(polygon - low) / (high - low) for polygon in polygons])
        return {**example, "boxes": boxes, "classes": classes, "sites": sites, "masks": masks}


class WeakExamples(_WholeStudyExamples):
    """Examples without outlines. `study` and `mirrored` say which weak label is theirs."""

    def __call__(self, index: int) -> Example:
        # The U-Net has not seen these studies, so their maps are as good as those in use.
        _, warp, example = self._draw(index, degrade=False)
        which = {"study": self._study_at(index), "mirrored": warp.mirrored}
        return example | {name: np.array(value, np.int32) for name, value in which.items()}


@dataclasses.dataclass(frozen=True)
class JoinedExamples:
    """One example from each of several sources, whose arrays' names get the source's prefix."""

    sources: dict[str, Examples]

    def __call__(self, index: int) -> Example:
        return {
            prefix + name: array
            for prefix, examples in self.sources.items()
            for name, array in examples(index).items()
        }


def _number(labelled: LabelledObject, mirrored: bool) -> int | None:
    return dentition.mirror_site(labelled.fdi) if mirrored and labelled.fdi else labelled.fdi


def _fill(mask: np.ndarray, polygons: list[np.ndarray]) -> None:
    """Draws polygons whose coordinates run from 0 to 1 across `mask`."""
    for polygon in polygons:
        sixteenths = np.rint((polygon * _MASK_SIDE - 0.5) * 16).astype(np.int32)
        cv2.fillPoly(mask, [sixteenths], (1,), shift=4)
