"""Measures how well the bundled model finds unlabelled teeth, by taking labels away from a split.

python tools/completeness.py DATA [SPLIT]
"""

import collections
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from opg.data.dataset import read_dataset
from opg.data.importing import completeness
from opg.reading.radiograph import read_radiograph


def removals(teeth: Sequence[int], rng: np.random.Generator) -> dict[str, set[int]]:
    """The teeth whose labels each trial takes away. A trial that cannot be made is left out."""
    trials = {f"{n} at random": set(rng.permutation(teeth)[:n].tolist()) for n in (1, 2, 4)}
    trials["third molars"] = {fdi for fdi in teeth if fdi % 10 == 8}
    trials["all but the molars"] = {fdi for fdi in teeth if fdi % 10 < 6}
    return {"none": set()} | {name: removed for name, removed in trials.items() if removed}


def main(data_dir: Path, split: str = "val") -> None:
    finder, rng = completeness.ToothFinder(), np.random.default_rng(0)
    results = collections.defaultdict(list)
    for study in read_dataset(data_dir)[0]:
        if study.split != split or not study.objects or not study.numbering_is_sound:
            continue
        detected = finder.detect(read_radiograph(study.image_path))
        teeth = {each.fdi: each for each in study.objects if each.kind == "tooth" and each.fdi}
        for trial, removed in removals(list(teeth), rng).items():
            gone = [teeth[fdi] for fdi in removed]
            kept = [each.polygons for each in study.objects if each not in gone]
            seen = completeness.unlabelled_teeth(detected, kept)
            flagged = completeness.is_partly_labelled(seen)
            blank = completeness.possible_sites(seen) - (teeth.keys() - removed)
            wrong = not flagged and bool(removed - blank)
            results[trial].append((1, flagged, not flagged and bool(blank), wrong))
    print("| Labels taken away | Studies | Flagged | Some sites left blank | A wrong `missing` |")
    print("|---|---|---|---|---|")
    for trial, rows in results.items():
        print("|", " | ".join([trial, *map(str, np.sum(rows, axis=0))]), "|")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
