"""An export as opg 0.1.0 wrote it. Without the SavedModel, it is a run's model folder.

Its networks are for the paper's pipeline. Their kernels are zero, so that the archive is small.
Their biases make every pixel a crown, and every candidate tooth 11 (0.59) or 12 (0.35).
"""

import json
import shutil
import tarfile

import numpy as np
import pytest

import opg
from opg.charting import model_folder
from tests.support import ROOT, SAMPLE

ID = "f76e0fa244a4"
CROWNS = {"coherence": [11, 12], "nms": [11]}  # as opg 0.1.0 charted them


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(ROOT / "tests/released/model_export.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder


@pytest.mark.parametrize("decoder, threshold", [("coherence", 0.3), ("nms", 0.35)])
def test_it_keeps_its_id_its_thresholds_and_its_charts(released, decoder, threshold):
    chart = opg.Model(released, decoder).chart(SAMPLE)
    assert chart.provenance.model_id == ID
    assert chart.thresholds.tolist() == [0.5, 0.4, threshold, 0.02, 0.03, 0.45]
    assert chart.sites("crown_bridge") == CROWNS[decoder]


@pytest.mark.parametrize("decoder", ["argmax_nms", "agnostic_nms"])
def test_the_later_decoders_take_the_thresholds_of_nms(released, decoder):
    model = opg.Model(released, decoder)
    assert model.decoder_settings == {"min_score": 0.5, "iou": 0.3}
    assert np.array_equal(model.thresholds, opg.Model(released, "nms").thresholds)
    assert model.chart(SAMPLE).sites("crown_bridge") == [11]


def test_its_description_is_written_again_without_loss(released, tmp_path):
    model_folder.write_description(tmp_path, model_folder.read_description(released))
    before, after = (json.loads((f / "model.json").read_text()) for f in (released, tmp_path))
    assert before.pop("config").items() <= after.pop("config").items()
    assert after.pop("opg_version") == opg.__version__
    assert before | {"format_version": model_folder.FORMAT_VERSION} == after
    assert model_folder.read_description(tmp_path).id == ID


@pytest.mark.train
@pytest.mark.train
def test_without_converted_networks_it_runs_on_tensorflow(released, tmp_path):
    model_folder.copy_model(released, tmp_path)
    shutil.rmtree(tmp_path / "litert")
    model = opg.Model(tmp_path)
    assert model.runtime == "tensorflow"
    assert model.chart(SAMPLE).sites("crown_bridge") == CROWNS["coherence"]
