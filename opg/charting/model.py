"""A trained model: the one way from a radiograph to a chart."""

import functools
import os
from pathlib import Path

import numpy as np

from opg import dentition
from opg.chart import Chart, Provenance
from opg.charting import model_folder
from opg.charting.assembly import Assembler
from opg.charting.input_check import InputCheck
from opg.charting.survey import Networks, survey
from opg.config import DECODERS, RUNTIMES
from opg.errors import RefusalError, UsageError
from opg.files import new_folder
from opg.reading.radiograph import Radiograph, radiograph_from_array, read_radiograph
from opg.runtimes import loading


class Model:
    """Charts radiographs. Its networks load at the first chart, so keep it for the next.

    Args:
        folder: A run's folder or an export. The default is the bundled model.
        decoder: "coherence" or "nms". The default is the model's own.
        runtime: "litert", or "tensorflow", which is the reference and can use a GPU.
        threads: How many LiteRT may use. The default is the cores, up to four.
    """

    def __init__(
        self,
        folder: str | Path | None = None,
        decoder: str | None = None,
        runtime: str | None = None,
        threads: int | None = None,
    ) -> None:
        self.folder = model_folder.find_model(folder)
        self.description = model_folder.read_description(self.folder)
        self.decoder = _chosen(
            "decoder", decoder, self.description.config.charting.decoder, DECODERS
        )
        usual = loading.default_runtime(self.folder)
        self.runtime = _chosen("runtime", runtime, usual, RUNTIMES)
        self.threads = threads or loading.usable_cores()
        self._point = self.description.calibration.operating_points[self.decoder]
        self.thresholds = np.array([self._point.thresholds[name] for name in dentition.FINDINGS])

    def with_threads(self, threads: int) -> "Model":
        """This model, or one like it that uses so many threads."""
        if threads == self.threads:
            return self
        return Model(self.folder, self.decoder, self.runtime, threads)

    @functools.cached_property
    def _networks(self) -> Networks:
        return loading.load_networks(
            self.folder, self.description.config, self.runtime, self.threads
        )

    @functools.cached_property
    def _screen(self) -> InputCheck:
        return InputCheck(self.threads)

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
            chart_anyway: Chart what the screen objects to, and note that in `Chart.objection`.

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
        objection = self._screen.objection(radiograph.view)
        if objection and not chart_anyway:
            raise RefusalError(name, objection)
        return self._chart(radiograph, objection)

    def _chart(self, radiograph: Radiograph, objection: str | None) -> Chart:
        config, places = self.description.config, np.array(self.description.calibration.site_places)
        outputs = survey(self._networks, config, places, radiograph.view)
        assembler = Assembler(outputs, config.charting, places, self._point.cutoff)
        detections, optimal = assembler.decode(self._point)
        assembly = assembler.assemble(detections).rescored(self._point)
        height, width = radiograph.pixels.shape
        return Chart(
            width,
            height,
            assembly.objects_in(radiograph.framing),
            assembly.scores(self._point),
            assembly.areas,
            self.thresholds,
            outputs.functional_map(),
            radiograph.framing,
            radiograph.sides_from,
            objection,
            Provenance(self.description.name, self.description.id, self.decoder, optimal),
        )

    def export(self, export_dir: str | Path) -> None:
        """Writes the model, with a SavedModel of both networks, to a new or empty folder."""
        with new_folder(Path(export_dir)) as folder:
            from opg.modeling import conversion, networks, serving

            config = self.description.config
            unet, detector = networks.restore_networks(config, self.folder)
            serving.save_saved_model(unet, detector, config, folder)
            model_folder.copy_model(self.folder, folder)
            if not (converted := folder / model_folder.CONVERTED_DIR).exists():
                conversion.convert_networks(unet, detector, config, converted)


def _chosen(name: str, given: str | None, default: str, choices: tuple[str, ...]) -> str:
    if given not in (None, *choices):
        raise UsageError(f"the {name} must be one of {', '.join(choices)}, not {given!r}")
    return given or default
