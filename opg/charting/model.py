"""A trained model: the one way from a radiograph to a chart."""

import dataclasses
import functools
import os
from pathlib import Path
from typing import Any

import numpy as np

from opg import dentition
from opg.chart import Chart, Provenance
from opg.charting import model_folder, objects, sheets, solver
from opg.charting.calibration import choose_pipeline
from opg.charting.ink_marks import ink_marks
from opg.charting.input_check import InputCheck
from opg.charting.jaw_search import JawSearch, fill_view
from opg.charting.jaws import Jaws
from opg.charting.rectification import Rectification
from opg.charting.site_marks import site_marks
from opg.config import DECODERS, RUNTIMES
from opg.errors import RefusalError, UsageError
from opg.extras import require_train
from opg.files import new_folder
from opg.ink.erasing import erase_ink
from opg.reading.radiograph import Radiograph, radiograph_from_array, read_radiograph
from opg.runtimes import litert, loading
from opg.runtimes.networks import Networks


class Model:
    """Charts radiographs. Its networks load at the first chart, so keep it for the next.

    Args:
        folder: A run's folder or an export. The default is the bundled model.
        decoder: "coherence", "nms", "argmax_nms" or "agnostic_nms". The default is the model's own.
        runtime: "litert", or "tensorflow", which is the reference and can use a GPU.
        threads: How many LiteRT may use. The default is the cores, up to four.
        networks: Runs the networks in place of a runtime, such as through a SavedModel.
        description: The settings and the calibration, in place of the folder's `model.json`.
    """

    def __init__(
        self,
        folder: str | Path | None = None,
        decoder: str | None = None,
        runtime: str | None = None,
        threads: int | None = None,
        *,
        networks: Networks | None = None,
        description: model_folder.ModelDescription | None = None,
    ) -> None:
        self.folder = model_folder.find_model(folder)
        self.description = description or model_folder.read_description(self.folder)
        config, calibration = self.description.config, self.description.calibration
        self.decoder = _chosen("decoder", decoder, config.charting.decoder, DECODERS)
        self.runtime = _chosen("runtime", runtime, loading.default_runtime(self.folder), RUNTIMES)
        if self.runtime == "tensorflow" and networks is None:
            unconverted = f"{self.folder}, which has no converted networks,"
            require_train("the runtime tensorflow" if runtime else unconverted)
        self.threads = threads or loading.default_threads()
        litert.start_quietly(model_folder.BUNDLED_DIR / litert.CONVERTED_DIR)
        self._given_networks = networks
        self._pipeline: Any = choose_pipeline(config, calibration.site_places)
        self._point = calibration.operating_point(self.decoder)
        self.thresholds = np.array([self._point.thresholds[name] for name in dentition.FINDINGS])

    @property
    def decoder_settings(self) -> dict[str, float]:
        """What was chosen on `val` for the decoder, such as `{"min_score": 0.3, "iou": 0.1}`."""
        return dataclasses.asdict(self._point.decoder)

    def with_threads(self, threads: int) -> "Model":
        """This model, or one like it that uses so many threads."""
        if threads == self.threads:
            return self
        return Model(
            self.folder,
            self.decoder,
            self.runtime,
            threads,
            networks=self._given_networks,
            description=self.description,
        )

    @functools.cached_property
    def networks(self) -> Networks:
        """The networks that the pipeline calls."""
        networks = self._given_networks or loading.load_networks(
            self.folder, self.description.config, self.runtime, self.threads
        )
        if self.decoder == "coherence":
            solver.preload()
        return networks

    @functools.cached_property
    def _input_check(self) -> InputCheck:
        return InputCheck(self.threads)

    @functools.cached_property
    def _jaw_search(self) -> JawSearch:
        return JawSearch(self.threads)

    def _reframed(self, radiograph: Radiograph) -> Radiograph:
        """Few images need the search, so its networks load only here."""
        return self._jaw_search.reframed(radiograph)

    def chart(
        self,
        source: str | os.PathLike[str] | np.ndarray | Radiograph,
        *,
        mirrored: bool = False,
        chart_anyway: bool = False,
    ) -> Chart:
        """The chart of an image or DICOM file, or of an array of grey, RGB or RGBA pixels.

        Args:
            source: The radiograph.
            mirrored: The patient's right is on the image's right, unless the file says otherwise.
            chart_anyway: Chart what the input check would refuse, and say why in `Chart.objection`.

        Raises:
            RefusalError: The source cannot be charted. The message says why.
        """
        if isinstance(source, np.ndarray):
            name, radiograph = "the array", radiograph_from_array(source)
        elif isinstance(source, Radiograph):
            name, radiograph = "the radiograph", source
        else:
            name, radiograph = os.fspath(source), read_radiograph(Path(source))
        if mirrored:
            radiograph = radiograph.assuming_mirrored()
        radiograph, ink = erase_ink(radiograph)
        radiograph, objection, chart = self._examine(radiograph)
        if objection and not chart_anyway:
            raise RefusalError(name, objection)
        chart = chart or self._chart(radiograph)
        if not objection and (rectification := Rectification.find(radiograph.pixels, chart)):
            chart = rectification.undo(self._chart(rectification.apply(radiograph)), radiograph)
        marks = *chart.marks, *site_marks(chart), *ink_marks(chart, ink)
        return dataclasses.replace(chart, objection=objection, marks=marks)

    def _examine(self, radiograph: Radiograph) -> tuple[Radiograph, str | None, Chart | None]:
        """The radiograph in its final view, the objection to that, and its chart if one was made.

        Charting comes before any search, since the usual chart shows that none is needed.
        """
        check = self._input_check
        objection = check.objection(radiograph.view)
        if sheets.holds_two(radiograph, check, self._reframed):
            return radiograph, sheets.CAUSE, None
        chart = None if objection else self._chart(radiograph)
        if chart and fill_view(Jaws.of(chart)):
            return radiograph, None, chart
        if sheets.holds_two_squeezed(radiograph.view, check):
            return radiograph, sheets.CAUSE, chart
        closer = self._reframed(radiograph)
        if closer is radiograph:
            return radiograph, objection, chart
        if sheets.holds_two(closer, check, self._reframed):
            return closer, sheets.CAUSE, None
        return closer, check.objection(closer.view), None

    def _chart(self, radiograph: Radiograph) -> Chart:
        result = self._pipeline.chart(self.networks, radiograph.view, self._point)
        height, width = radiograph.pixels.shape
        pontics = result.pontics
        return Chart(
            width,
            height,
            objects.in_pixels(result.objects, radiograph.framing),
            result.scores,
            result.areas,
            self.thresholds,
            result.functional_map,
            radiograph.framing,
            radiograph.sides_from,
            None,
            Provenance(self.description.name, self.description.id, self.decoder, result.optimal),
            tuple(result.marks),
            None if pontics is None else objects.in_pixels(pontics, radiograph.framing),
        )

    def export(self, export_dir: str | Path) -> None:
        """Writes the folder's model and a SavedModel of its networks to a new or empty folder."""
        require_train("an export")
        with new_folder(Path(export_dir)) as folder:
            from opg.modeling import conversion, networks, serving

            config = model_folder.read_description(self.folder).config
            unet, detector = networks.restore_networks(config, self.folder)
            serving.save_saved_model(unet, detector, config, folder)
            model_folder.copy_model(self.folder, folder)
            if not (converted := folder / model_folder.CONVERTED_DIR).exists():
                conversion.convert_networks(unet, detector, config, converted)


def _chosen(name: str, given: str | None, default: str, choices: tuple[str, ...]) -> str:
    if given not in (None, *choices):
        raise UsageError(f"the {name} must be one of {', '.join(choices)}, not {given!r}")
    return given or default
