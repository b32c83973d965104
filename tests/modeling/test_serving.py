import json
import re
import sys

import numpy as np
import pytest

import opg
from tests.support import ROOT, SAMPLE, finish, start_python

CLIENT = """
import json, sys
import tensorflow as tf

loaded = tf.saved_model.load(sys.argv[1])
image = tf.io.decode_jpeg(tf.io.read_file(sys.argv[2]), channels=1)[None]
report = []
for size in (640, 1280), (777, 1501):
    scaled = tf.cast(tf.image.resize(image, size), tf.uint8)
    outputs = loaded.signatures["serving_default"](image=scaled)
    p = outputs["class_probabilities"].numpy()[0]
    report.append({
        "shapes": {name: list(value.shape) for name, value in outputs.items()},
        "classes": sorted({int(c) for c in p.argmax(axis=1)[p.max(axis=1) > 0.5]} - {0}),
    })
assert not {"opg", "official"} & sys.modules.keys()
print(json.dumps(report))
"""


@pytest.fixture(scope="module")
def export(tmp_path_factory, model):
    folder = tmp_path_factory.mktemp("export")
    model.export(folder)
    return folder


def test_an_export_runs_at_two_sizes_with_tensorflow_alone(export, chart):
    done = finish(start_python("-c", CLIENT, export, SAMPLE))
    assert done.returncode == 0, done.stderr
    charted = {opg.SITES.index(tooth.fdi) + 1 for tooth in chart.objects}
    for each in json.loads(done.stdout):
        assert each["shapes"] == {
            "class_probabilities": [1, 150, 34],
            "boxes": [1, 150, 4],
            "masks": [1, 150, 28, 28, 1],
            "functional_map": [1, 576, 1024, 7],
        }
        assert len(charted ^ set(each["classes"])) <= 2


def test_an_export_gives_the_chart_of_its_model(export, chart, tmp_path, opg_command):
    assert opg_command("predict", SAMPLE, "--model", export, "--output_dir", tmp_path)[0] == 0
    record = json.loads((tmp_path / "51.json").read_text())
    assert record["model"]["id"] == chart.provenance.model_id
    assert [each["positive"] for each in record["findings"]] == chart.positive.ravel().tolist()
    assert np.allclose(
        [each["score"] for each in record["findings"]], chart.scores.ravel(), atol=1e-3
    )


@pytest.fixture
def paper_export(smoke_run, tmp_path):
    opg.Model(smoke_run).export(tmp_path / "export")
    return tmp_path / "export"


@pytest.mark.parametrize("fixture", ["export", "paper_export"])
def test_the_documented_program_gives_the_chart_of_the_tensorflow_runtime(
    fixture, request, monkeypatch
):
    folder, radiograph = request.getfixturevalue(fixture), ROOT / "samples/images/399.jpg"
    page = (ROOT / "docs/export.md").read_text(encoding="utf-8")
    monkeypatch.setattr(sys, "argv", ["chart.py", str(folder), str(radiograph)])
    program = {}
    exec(re.search("```python(.*?)```", page, re.DOTALL)[1], program)
    assert isinstance(program["model"].networks, program["SavedNetworks"])
    ours, reference = program["chart"], opg.Model(folder, runtime="tensorflow").chart(radiograph)
    assert np.array_equal(ours.positive, reference.positive)
    assert ours.scores == pytest.approx(reference.scores, abs=1e-3)
    assert np.mean(ours.functional_map == reference.functional_map) > 0.9999
    assert [each.fdi for each in ours.objects] == [each.fdi for each in reference.objects]


def test_export_overwrites_nothing(export, opg_command):
    code, stderr = opg_command("export", "--export_dir", export)
    assert code == 1 and "not empty" in stderr
