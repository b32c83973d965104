"""A trained model under other charting settings, for an ablation that needs no training."""

import dataclasses
import logging
from collections.abc import Sequence

from opg.charting.model import Model
from opg.config import Charting
from opg.data.study import Study
from opg.extras import require_train
from opg.runtimes import loading
from opg.training.calibration.calibrate import calibrate

_log = logging.getLogger(__name__)


def refit(model: Model, charting: Charting, val: Sequence[Study]) -> Model:
    """`model` with these settings, and with `charting.decoder` calibrated for them on `val`.

    Nothing is written. Settings that the model's networks cannot serve raise a `UsageError`.
    """
    before = model.description
    config = dataclasses.replace(before.config, charting=charting)
    runtime = model.runtime
    if config.segmented_size == before.config.segmented_size:
        networks = model.networks
    else:
        # LiteRT would accept another size, but would standardise it by the wrong crop.
        require_train("a change of --charting.close_look")
        if runtime != "tensorflow":
            _log.info("running on TensorFlow, since the converted U-Net has one input size")
        runtime = "tensorflow"
        networks = loading.load_networks(model.folder, config, runtime)
    calibration = calibrate(
        networks, config, (), val, before.calibration, decoders=[charting.decoder]
    )
    description = dataclasses.replace(before, config=config, calibration=calibration)
    return Model(
        model.folder, None, runtime, model.threads, networks=networks, description=description
    )
