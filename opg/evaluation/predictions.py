"""Scores a COCO file of another tool's predictions in place of a model's charts."""

import collections
import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

from pycocotools import mask as coco_mask

from opg import dentition
from opg.data import coco, shapes
from opg.data.importing import labels
from opg.data.importing.images import PathIndex
from opg.data.study import Study
from opg.errors import OpgError
from opg.evaluation import metrics
from opg.evaluation.matching import Instance
from opg.evaluation.outcomes import object_outcome
from opg.evaluation.split import Split, digest_of

_NAMES_SHOWN = 5

_log = logging.getLogger(__name__)


def evaluate_predictions(
    path: Path, split: Split, numbering: str | None = None, min_score: float | None = None
) -> metrics.Evaluation:
    """The metrics of objects. A study that the file lacks counts as an empty chart.

    Args:
        path: A whole COCO file, or a plain list of results with the ids of `teeth.json`.
        split: The studies to score.
        numbering: "fdi" or "universal", where the categories' names could be either.
        min_score: Objects that score lower are left out.
    """
    tested = list(filter(_is_tested, split.studies))
    if not tested:
        raise OpgError(
            f"{split.data_dir}: split {split.name!r} has no study with outlines or boxes and "
            "sound numbers, which is what a COCO file is scored against"
        )
    file = coco.read_coco(path, ids_from=coco.read_ids(split.data_dir / "teeth.json"))
    images = _images_by_study(path, file, split, tested)
    classes = _classes(path, file, numbering)
    annotations = [
        a for image in images.values() for a in image.annotations if a.category in classes
    ]
    _check_scores(path, annotations, min_score)
    has_masks = _has_masks(path, annotations)
    patients, outcomes, predictions = split.patients(), [], {}
    for study in split.studies:
        instances: list[Instance] | None = None if _is_tested(study) else []
        if image := images.get(study.name):
            known = (each for each in image.annotations if each.category in classes)
            every = (_instance(path, image, each, classes[each.category]) for each in known)
            instances = [each for each in every if min_score is None or each.score >= min_score]
        if study.outlined_size:
            objects_only = dataclasses.replace(study, functional_path=None)
            split.check_labels(objects_only, study.outlined_size[::-1])
        outcomes.append(object_outcome(study, patients[study.name], instances, has_masks))
        predictions[study.name] = study, instances or []
    _mention_oddities(path, [predictions[study.name] for study in tested])
    evaluation = metrics.measure(split.header() | _header(path, min_score), outcomes)
    return dataclasses.replace(evaluation, predictions=predictions)


def _is_tested(study: Study) -> bool:
    return study.objects is not None and study.numbering_is_sound


def _images_by_study(
    path: Path, file: coco.CocoFile, split: Split, tested: Sequence[Study]
) -> dict[str, coco.CocoImage]:
    """The file's image of each tested study that it has."""
    folder, wanted = split.data_dir / "images", set(tested)
    index = PathIndex({s.image_path.relative_to(folder).as_posix(): s for s in split.dataset})
    images: dict[str, coco.CocoImage] = {}
    for image in file.images:
        found = index.find([image.file_name])
        for study in wanted.intersection(found):
            if len(found) > 1:
                raise OpgError(f"{path}: {image.file_name} could be any of {len(found)} studies")
            if (first := images.setdefault(study.name, image)) is not image:
                both = f"{first.file_name} and {image.file_name}"
                raise OpgError(f"{path}: {both} are both study {study.name}")
            if image.size and study.outlined_size and image.size != study.outlined_size:
                sizes = ("{} x {}".format(*size) for size in (image.size, study.outlined_size))
                raise OpgError(
                    f"{path}: {image.file_name} is {next(sizes)}, but the dataset's is "
                    f"{next(sizes)}. Predictions must be in the pixels of the dataset's images"
                )
    if not any(image.annotations for image in images.values()):
        raise OpgError(
            f"{path}: it has no object on any study of split {split.name!r}, "
            f"such as {tested[0].image_path.name}"
        )
    return images


def _classes(path: Path, file: coco.CocoFile, numbering: str | None) -> dict[str, int]:
    """The detector's class of each category that is a permanent tooth or an implant."""
    used = collections.Counter(a.category for image in file.images for a in image.annotations)
    names = {*used, *file.categories.get("category_id", {}).values()}
    to_fdi = labels.NUMBERINGS[labels.settle_numbering(path, names, numbering)]
    classes = {name: dentition.IMPLANT_CLASS for name in used if labels.is_implant(name)}
    for name in used:
        if fdi := to_fdi.get(labels.tooth_number(name) or 0):
            classes[name] = dentition.detection_class("tooth", fdi)
    others = _some([f"{name!r} ({used[name]})" for name in used if name not in classes])
    if not classes:
        raise OpgError(f"{path}: no category is a tooth's number or `implant`; it has {others}")
    if others:
        _log.warning("%s: left out, as neither a permanent tooth nor an implant: %s", path, others)
    return classes


def _check_scores(
    path: Path, annotations: Sequence[coco.Annotation], min_score: float | None
) -> None:
    unscored = sum(each.score is None for each in annotations)
    if unscored and (unscored < len(annotations) or min_score is not None):
        raise OpgError(f"{path}: {unscored} of {len(annotations)} objects have no `score`")
    if unscored:
        _log.warning("%s: no object has a `score`, so AP, which ranks by it, says little", path)


def _has_masks(path: Path, annotations: Sequence[coco.Annotation]) -> bool:
    boxes = sum(not (each.polygons or each.rle) for each in annotations)
    if boxes == len(annotations):
        _log.info("%s: it has boxes alone, so it gets box_ap50 and box_fa alone", path)
    elif boxes:
        _log.warning("%s: %d objects have only a box, and count as empty masks", path, boxes)
    return boxes < len(annotations)


def _instance(
    path: Path, image: coco.CocoImage, annotation: coco.Annotation, class_: int
) -> Instance:
    polygons, rle, box = annotation.polygons, annotation.rle, annotation.box
    if box is not None or polygons:
        bounds = shapes.bounding_box(polygons if box is None else [box])
    elif rle:
        bounds = coco_mask.toBbox(rle)
    else:
        raise OpgError(
            f"{path}: {image.file_name}: {annotation.category} has no `segmentation` and no `bbox`"
        )
    score = 1.0 if annotation.score is None else annotation.score
    return Instance(class_, score, bounds, polygons, rle)


def _mention_oddities(path: Path, tested: Sequence[tuple[Study, Sequence[Instance]]]) -> None:
    if empty := [study.name for study, instances in tested if study.objects and not instances]:
        _log.warning("%s: no object on %s; counted as empty charts", path, _some(empty))
    teeth = [[i.class_ for i in each if i.class_ != dentition.IMPLANT_CLASS] for _, each in tested]
    if repeats := sum(len(classes) - len(set(classes)) for classes in teeth):
        _log.warning(
            "%s: %d teeth repeat a number in their study, and FA counts every one. "
            "--min_score leaves out unlikely objects",
            path,
            repeats,
        )


def _header(path: Path, min_score: float | None) -> dict[str, object]:
    name = path.name if min_score is None else f"{path.name} from score {min_score:g}"
    return {
        "run": {"name": name, **dict.fromkeys(["seed", "steps", "settings", "training_digest"])},
        "model": {"name": path.name, "id": digest_of([path.read_bytes(), min_score])},
    }


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + f" and {more} more" * (more > 0)
