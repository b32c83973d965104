"""Inputs of any size for tools/benchmark.py, made by repeating the ten samples."""

import dataclasses
import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from opg.batch.chart_folder import ChartFolder
from opg.batch.journal import open_journal
from opg.data import shapes
from opg.data.reviews import Sample, heading
from opg.files import read_json, write_json
from opg.reviewing.sampling import draw
from opg.tables import write_table

SAMPLES = Path(__file__).parents[1] / "samples"
_MISREAD = 0.005  # the share of cells in which a made-up reader differs from the model
_SHIFT = 3  # pixels: a made-up tool's outlines then overlap the labels about as a model's do


def radiographs(scratch: Path, count: int, width: int = 2000) -> Path:
    """A folder of `count` JPEG files, which are the samples in turn."""
    folder, samples = scratch / f"{count}x{width}", sorted((SAMPLES / "images").iterdir())
    folder.mkdir(exist_ok=True)
    for number in range(count):
        path = folder / f"{number}.jpg"
        if number < len(samples):
            Image.open(samples[number]).resize((width, width // 2)).save(path, quality=92)
        else:
            path.write_bytes((folder / f"{number % len(samples)}.jpg").read_bytes())
    return folder


def grow_charts(charts: Path, count: int) -> None:
    """Adds copies of a folder's charts to its journal, as distinct radiographs, up to `count`."""
    with open_journal(charts) as journal:
        journal._db.execute("PRAGMA synchronous = OFF")  # Scratch files need not wait for the disk.
        originals = [(entry, journal.record(entry.study)) for entry in journal.entries()]
        for number in range(len(originals), count):
            (entry, record), name = originals[number % len(originals)], f"copy{number}"
            copy = dataclasses.replace(
                entry, study=name, path=str(charts / name), pixel_digests=[name]
            )
            journal.put_chart(copy, record | {"study": name})


def add_reviews(charts: Path, count: int) -> None:
    """Two readers' reviews of a random sample of `count` charts."""
    folder, sample, rng = ChartFolder(charts), Sample(count), np.random.default_rng(0)
    names = {study.pixel_digest: study.name for study in folder.charted()}
    for digest, reader in itertools.product(draw(sample, names), ("first", "second")):
        review = finished_review(folder, names[digest])
        review["sample"] = vars(sample)
        for cell in review["findings"]:
            cell["positive"] ^= bool(rng.random() < _MISREAD)
        (folder.reviews_dir / reader).mkdir(parents=True, exist_ok=True)
        (folder.reviews_dir / reader / f"{digest}.json").write_text(json.dumps(review))


def finished_review(folder: ChartFolder, study: str) -> dict[str, Any]:
    """One that keeps the model's findings and outlines."""
    record = folder.record(study)
    return heading(study, folder.studies[study].pixel_digest, False) | {
        "reviewed": True,
        "saved_at": "2026-01-01T00:00:00Z",
        "findings": [
            {key: cell[key] for key in ("fdi", "finding", "positive")}
            for cell in record["findings"]
        ],
        "objects": record["objects"],
    }


def write_patients(charts: Path, path: Path) -> None:
    """A table in which every ninth patient has two visits."""
    names = list(ChartFolder(charts).studies)
    rows = (
        [name, f"p{n * 9 // 10}", f"{2000 + n % 25}-03-07", 20 + n % 60, "FM"[n % 2]]
        for n, name in enumerate(names)
    )
    write_table(path, ("study", "patient", "date", "age", "sex"), rows)


def write_dataset(data_dir: Path, count: int) -> None:
    """`count` outlined studies, all in split `test`."""
    (data_dir / "images").mkdir(parents=True)
    teeth = read_json(SAMPLES / "teeth.json")
    originals, images, annotations = teeth["images"], [], []
    for number, image in zip(range(count), itertools.cycle(originals)):
        path = data_dir / "images" / f"{number}.jpg"
        if number < len(originals):
            path.write_bytes((SAMPLES / "images" / image["file_name"]).read_bytes())
        else:
            os.link(path.with_stem(str(number % len(originals))), path)
        images.append(image | {"id": number, "file_name": path.name})
        own = (each for each in teeth["annotations"] if each["image_id"] == image["id"])
        annotations += [each | {"image_id": number} for each in own]
    annotations = [each | {"id": number} for number, each in enumerate(annotations)]
    whole = teeth | {"images": images, "annotations": annotations}
    write_json(data_dir / "teeth.json", whole, indent=None)
    write_table(data_dir / "studies.csv", ("study", "split"), ([n, "test"] for n in range(count)))


def predictions(data_dir: Path) -> Iterator[dict[str, Any]]:
    """COCO results: nine in ten of the dataset's own outlines, shifted, with random scores."""
    rng = np.random.default_rng(0)
    for each in read_json(data_dir / "teeth.json")["annotations"]:
        if rng.random() < 0.9:
            shift = rng.normal(0, _SHIFT, 2)
            parts = [np.reshape(part, (-1, 2)) + shift for part in each["segmentation"]]
            yield {key: each[key] for key in ("image_id", "category_id")} | {
                "segmentation": [part.round(1).ravel().tolist() for part in parts],
                "bbox": shapes.bounding_box(parts).round(1).tolist(),
                "score": rng.random(),
            }
