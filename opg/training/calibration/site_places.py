"""Where each tooth usually is in a radiograph's view."""

from collections.abc import Sequence

import numpy as np

from opg import dentition
from opg.data.study import Study
from opg.reading.radiograph import read_radiograph


def mean_site_places(studies: Sequence[Study]) -> list[list[float]] | None:
    """[32][x, y]: each tooth's mean centre, made symmetrical. None if a tooth never occurs."""
    sums, counts = np.zeros((len(dentition.SITES), 2)), np.zeros((len(dentition.SITES), 1))
    for study in studies:
        framing = read_radiograph(study.image_path).framing
        for tooth in study.objects or ():
            if tooth.kind == "tooth" and tooth.fdi:
                x, y = framing.to_relative(tooth.centre)
                site = dentition.SITE_INDEX[tooth.fdi]
                both = [site, dentition.MIRRORED_SITE_ORDER[site]]
                sums[both] += [x, y], [1 - x, y]
                counts[both] += 1
    return (sums / counts).round(4).tolist() if counts.all() else None
