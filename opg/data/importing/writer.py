"""Writes imported studies in the dataset layout."""

import dataclasses
import hashlib
import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tqdm
from PIL import Image

import opg
from opg import dentition
from opg.data import coco_layout, dataset, shapes
from opg.data.study import BOXES, LabelledObject
from opg.errors import OpgError
from opg.files import new_folder, replacing, write_json
from opg.reading.radiograph import Radiograph
from opg.tables import write_table


@dataclasses.dataclass(frozen=True, eq=False)
class Imported:
    """A study on its way into a dataset."""

    name: str
    radiograph: Radiograph
    flags: list[str]
    objects: tuple[LabelledObject, ...] | None
    findings: np.ndarray | None  # [32 sites, 6 findings]


def write_dataset(
    data_dir: Path, studies: Iterable[Imported], shares: Mapping[str, float], seed: int
) -> dict[str, str]:
    """Makes the whole dataset or nothing, and gives each study's split."""
    coco: dict[str, Any] = {"images": [], "annotations": [], "categories": coco_layout.CATEGORIES}
    flags, families, findings = {}, {}, []
    first_with: dict[str, str] = {}
    with new_folder(data_dir) as folder:
        for study in tqdm.tqdm(studies, "importing", disable=None):
            _write_image(folder / "images" / f"{study.name}.png", study.radiograph)
            flags[study.name] = study.flags
            families[study.name] = first_with.setdefault(study.radiograph.digest, _original(study))
            _add_outlines(coco, study)
            findings += _findings_rows(study)
        if not flags:
            raise OpgError(f"no study could be imported, so {data_dir} was not made")
        splits = _draw_splits(families, shares, seed)
        rows = ([name, splits[name], " ".join(flags[name])] for name in flags)
        write_table(folder / "studies.csv", ("study", "split", "flags"), rows)
        write_table(folder / "findings.csv", ("study", "fdi", *dentition.FINDINGS), findings)
        layout_version = dataset.format_version(itertools.chain(*flags.values()))
        info = {"opg_format_version": layout_version, "opg_version": opg.__version__}
        write_json(folder / "teeth.json", {"info": info, **coco}, indent=None)
    return splits


def _original(study: Imported) -> str:
    """Roboflow names its altered copies of one image `<image>.rf.<hash>`."""
    if ".rf." not in study.name:
        return study.name
    return study.name.rpartition("/")[2].partition(".rf.")[0]


def _write_image(path: Path, radiograph: Radiograph) -> None:
    """Pixels alone, so that nothing of a header follows them, and the usual way round."""
    with replacing(path) as partial:
        pixels = radiograph.pixels[:, :: -1 if radiograph.framing.mirrored else 1]
        Image.fromarray(pixels).save(partial, "PNG", compress_level=3)


def _add_outlines(coco: dict[str, Any], study: Imported) -> None:
    if study.objects is None:
        return
    height, width = study.radiograph.pixels.shape
    image_id = len(coco["images"]) + 1
    coco["images"].append(coco_layout.image(image_id, f"{study.name}.png", width, height))
    for each in study.objects:
        mirrored = study.radiograph.framing.mirrored
        polygons = [p * (-1, 1) + (width, 0) if mirrored else p for p in each.polygons]
        id_ = len(coco["annotations"]) + 1
        entry = coco_layout.annotation(id_, image_id, each.kind, each.fdi, polygons)
        if BOXES in study.flags and _is_upright_box(polygons):
            entry["segmentation"] = []  # so that no other tool takes it for a mask either
        coco["annotations"].append(entry)


def _is_upright_box(polygons: Sequence[np.ndarray]) -> bool:
    return shapes.is_rectangle(polygons) and len(set(polygons[0][:, 0])) <= 2


def _findings_rows(study: Imported) -> list[list[object]]:
    if study.findings is None:
        return []
    return [
        [study.name, fdi, *("" if np.isnan(cell) else int(cell) for cell in row)]
        for fdi, row in zip(dentition.SITES, study.findings, strict=True)
    ]


def _draw_splits(
    families: Mapping[str, str], shares: Mapping[str, float], seed: int
) -> dict[str, str]:
    """Copies of one image are one family, which stays in one split."""
    order = sorted(
        set(families.values()), key=lambda f: hashlib.sha256(f"{seed} {f}".encode()).digest()
    )
    ends = np.cumsum(list(shares.values())) / sum(shares.values()) * len(order)
    splits = {f: list(shares)[np.searchsorted(ends, place + 0.5)] for place, f in enumerate(order)}
    return {name: splits[family] for name, family in families.items()}
