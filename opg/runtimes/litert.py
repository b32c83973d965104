"""Runs converted networks on LiteRT, which starts in a hundredth of TensorFlow's time."""

import functools
import threading
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from opg.config import Localization
from opg.errors import OpgError
from opg.runtimes.roi_align import Pyramid, select_proposals
from opg.stderr import silenced_stderr

CONVERTED_DIR = "litert"  # within a model's folder
_BOX_SIDE, _MASK_SIDE = 7, 14  # of the features that Model Garden's heads take


class LiteRtFile(threading.local):
    """One `.tflite` file. Each thread gets an interpreter of its own, as they cannot be shared."""

    def __init__(self, path: Path, threads: int) -> None:
        try:
            interpreter = Interpreter(model_content=path.read_bytes(), num_threads=threads)
            interpreter.allocate_tensors()
            self._run = interpreter.get_signature_runner()
        except (OSError, ValueError, RuntimeError) as error:
            raise OpgError(f"{path}: cannot load the converted network: {error}") from error

    def __call__(self, **inputs: np.ndarray) -> dict[str, np.ndarray]:
        """Arrays go in and come out without a batch axis."""
        batches = {name: np.ascontiguousarray(a, np.float32)[None] for name, a in inputs.items()}
        return {name: batch[0] for name, batch in self._run(**batches).items()}


@functools.cache
def start_quietly(folder: Path) -> None:
    """Loads the smallest network unheard, since LiteRT announces a process's first on stderr.

    No setting stops that. Call this before other threads start, whose messages would be lost too.
    """
    with silenced_stderr():
        LiteRtFile(folder / "mask_head.tflite", threads=1)


class LiteRtNetworks:
    """The `Networks` of the files that `modeling.conversion` writes."""

    def __init__(self, folder: Path, settings: Localization, threads: int) -> None:
        names = ["unet", "trunk", "box_head", "mask_head"]
        names += ["numbering_head"] if settings.numbering_layers else []
        self._parts = {name: LiteRtFile(folder / f"{name}.tflite", threads) for name in names}
        self._settings = settings
        self._size = np.array([settings.height, settings.width] * 2, np.float32)

    def segment(self, pixels: np.ndarray) -> np.ndarray:
        return self._parts["unet"](image=pixels[..., None])["logits"]

    def propose(
        self, pixels: np.ndarray, functional: np.ndarray | None
    ) -> tuple[Pyramid, np.ndarray, np.ndarray]:
        further = {} if functional is None else {"functional": functional}
        trunk = self._parts["trunk"](image=pixels[..., None], **further)
        levels = range(self._settings.min_level, self._settings.max_level + 1)
        features, logits, boxes = (
            {level: trunk[f"{name}_{level}"] for level in levels}
            for name in ("features", "logits", "boxes")
        )
        pyramid = Pyramid(features)
        proposals = select_proposals(logits, boxes, self._settings.candidates)
        head = self._parts["box_head"](pooled=pyramid.pool(proposals, _BOX_SIDE), boxes=proposals)
        return pyramid, head["probabilities"], (head["boxes"] / self._size).astype(float)

    def outline(self, features: Pyramid, boxes: np.ndarray) -> np.ndarray:
        pooled = features.pool(boxes * self._size, _MASK_SIDE)
        return self._parts["mask_head"](pooled=pooled)["masks"]

    def number(self, features: Pyramid, boxes: np.ndarray, real: np.ndarray) -> np.ndarray:
        pooled = features.pool(boxes * self._size, _BOX_SIDE)
        return self._parts["numbering_head"](pooled=pooled, boxes=boxes, real=real)["probabilities"]
