"""Finds tooth numbers that cannot be right: repeated, or on the wrong side or jaw."""

import collections
import statistics

from opg.data.study import LabelledObject

_MAX_MIDLINE_OFFSET = 0.04  # from the image's middle to a patient's midline, in image widths
_MAX_FACING_DISTANCE = 0.04  # along x between teeth that face each other, in image widths
_MIN_WRONG_TEETH = 3  # before a whole quadrant is called wrong


def repeated_numbers(objects: tuple[LabelledObject, ...]) -> list[int]:
    counts = collections.Counter(fdi for fdi, _ in _teeth(objects))
    return sorted(fdi for fdi, count in counts.items() if count > 1)


def wrong_side(objects: tuple[LabelledObject, ...], width: int) -> tuple[list[int], list[int]]:
    """The quadrants that lie on the wrong side, and the odd teeth of other quadrants that do."""
    verdicts = [
        (fdi, (x / width - 0.5) * (1 if fdi // 10 in (1, 4) else -1) > _MAX_MIDLINE_OFFSET)
        for fdi, (x, _) in _teeth(objects)
        if fdi % 10 >= 3  # Incisors are too near the midline to tell.
    ]
    return _by_quadrant(verdicts)


def wrong_jaw(objects: tuple[LabelledObject, ...], width: int) -> tuple[list[int], list[int]]:
    """The quadrants that lie beyond the teeth that they face, and the odd teeth that do."""
    teeth, verdicts = _teeth(objects), []
    for fdi, (x, y) in teeth:
        upper = fdi < 30
        facing = [
            other_y
            for other, (other_x, other_y) in teeth
            if (other < 30) != upper and abs(other_x - x) < _MAX_FACING_DISTANCE * width
        ]
        if facing:
            verdicts.append((fdi, (y > statistics.median(facing)) == upper))
    return _by_quadrant(verdicts)


def _teeth(objects: tuple[LabelledObject, ...]) -> list[tuple[int, list[float]]]:
    return [
        (each.fdi, each.centre.tolist()) for each in objects if each.kind == "tooth" and each.fdi
    ]


def _by_quadrant(verdicts: list[tuple[int, bool]]) -> tuple[list[int], list[int]]:
    judged = collections.Counter(fdi // 10 for fdi, _ in verdicts)
    wrong = collections.Counter(fdi // 10 for fdi, is_wrong in verdicts if is_wrong)
    quadrants = [q for q, n in sorted(wrong.items()) if n >= _MIN_WRONG_TEETH and n > judged[q] / 2]
    return quadrants, sorted(
        fdi for fdi, is_wrong in verdicts if is_wrong and fdi // 10 not in quadrants
    )
