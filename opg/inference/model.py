"""A trained model: the one way from a radiograph to a chart."""

import functools
import os
import shutil
from pathlib import Path

import numpy as np

from opg import dentition
from opg.chart import Chart, Provenance
from opg.config import DECODERS
from opg.errors import RefusalError, UsageError
from opg.files import new_folder
from opg.inference import decoding, model_folder, runtime
from opg.inference.assembly import assemble
from opg.inference.candidates import Networks
from opg.inference.screen import Screen
from opg.radiograph import Radiograph, radiograph_from_array, read_radiograph


class Model:
    """Charts radiographs. Its networks load at the first chart, so keep it for the next.

    Args:
        folder: A run's folder or an export. The default is the bundled model.
        decoder: "coherence" or "nms". The default is the model's own.
    """

    def __init__(self, folder: str | Path | None = None, decoder: str | None = None) -> None:
        self.folder = model_folder.find_model(folder)
        self.description = model_folder.read_description(self.folder)
        self.decoder = decoder or self.description.config.charting.decoder
        if self.decoder not in DECODERS:
            raise UsageError(f"the decoder must be one of {', '.join(DECODERS)}, not {decoder!r}")
        self._point = self.description.calibration.operating_points[self.decoder]
        self.thresholds = np.array([self._point.thresholds[name] for name in dentition.FINDINGS])

    @functools.cached_property
    def _networks(self) -> Networks:
        return runtime.load_networks(self.folder, self.description.config)

    @functools.cached_property
    def _screen(self) -> Screen:
        return Screen()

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
        outputs = self._networks(radiograph.view)
        options = decoding.tooth_options(outputs.candidates, self._point.cutoff)
        teeth, optimal = decoding.decode_teeth(options, self._point)
        assembly = assemble(
            outputs,
            teeth + decoding.decode_implants(outputs.candidates),
            np.array(self.description.calibration.site_places),
            self.description.config.charting.soft_fractions,
        )
        height, width = radiograph.pixels.shape
        return Chart(
            width,
            height,
            assembly.objects_in(radiograph.framing),
            assembly.scores,
            assembly.areas,
            self.thresholds,
            outputs.functional.argmax(axis=-1).astype(np.uint8),
            radiograph.framing,
            radiograph.sides_from,
            objection,
            Provenance(self.description.name, self.description.id, self.decoder, optimal),
        )

    def export(self, export_dir: str | Path) -> None:
        """Writes a SavedModel of both networks, with `model.json`, to a new or empty folder."""
        with new_folder(Path(export_dir)) as folder:
            from opg.modeling import serving

            if serving.is_saved_model(self.folder):
                shutil.copytree(self.folder, folder, dirs_exist_ok=True)
            else:
                serving.save_saved_model(self.folder, self.description.config, folder)
                model_folder.write_description(folder, self.description)
