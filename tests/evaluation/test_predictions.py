import copy
import json

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from opg import dentition
from opg.cli.main import main
from opg.errors import OpgError
from opg.evaluation.metrics import metric_names
from opg.evaluation.predictions import evaluate_predictions
from opg.evaluation.split import read_split
from tests.support import SAMPLES


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The content of `opg predict --formats=coco` on the samples' split `test`."""
    folder = tmp_path_factory.mktemp("charts")
    images = [str(SAMPLES / f"images/{study}.jpg") for study in ("51", "361")]
    assert main(["predict", *images, f"--output_dir={folder}", "--formats=coco"]) == 0
    return json.loads((folder / "predictions.coco.json").read_text())


@pytest.fixture
def file(written):
    return copy.deepcopy(written)


@pytest.fixture
def score(tmp_path):
    def run(content, **options):
        (tmp_path / "tool.json").write_text(json.dumps(content))
        split = read_split(SAMPLES, "test")
        return evaluate_predictions(tmp_path / "tool.json", split, **options).metrics

    return run


def as_results(file):
    """COCO's plain list, with RLE masks and the ids of the samples' `teeth.json`."""
    truth = json.loads((SAMPLES / "teeth.json").read_text())
    ids = {image["file_name"]: image["id"] for image in truth["images"]}
    names = {image["id"]: image["file_name"] for image in file["images"]}
    results = []
    for each in file["annotations"]:
        (rle,) = coco_mask.frPyObjects(each["segmentation"], 640, 1280)
        results.append(
            {
                "image_id": ids[names[each["image_id"]]],
                "category_id": each["category_id"],
                "segmentation": rle | {"counts": rle["counts"].decode()},
                "score": each["score"],
            }
        )
    return results


def test_our_own_file_gets_the_models_metrics(file, evaluated, tmp_path, opg_command):
    (tmp_path / "own.json").write_text(json.dumps(file))
    out = tmp_path / "out"
    flags = "--data_dir", SAMPLES, "--predictions", tmp_path / "own.json", "--output_dir", out
    assert opg_command("evaluate", *flags)[0] == 0
    ours, models = (json.loads((each / "metrics.json").read_text()) for each in (out, evaluated))
    names = metric_names(ours)
    assert {"ap0", "ap50", "ap70", "coco_ap", "da", "fa", "iou", "box_fa"} <= set(names)
    assert [ours[name] for name in names] == [models[name] for name in names]
    assert opg_command("compare", evaluated, out, "--output_dir", tmp_path / "both")[0] == 0


def test_a_list_of_rle_results_gets_the_ap_of_pycocotools(file, score):
    results = as_results(file)
    for each, noise in zip(results, np.random.default_rng(0).random(99), strict=False):
        each["score"] = noise
    truth = COCO(SAMPLES / "teeth.json")
    truth.dataset.setdefault("info", {})
    oracle = COCOeval(truth, truth.loadRes(copy.deepcopy(results)), "segm")
    oracle.params.imgIds = sorted({each["image_id"] for each in results})
    oracle.evaluate(), oracle.accumulate(), oracle.summarize()
    assert score(results)["coco_ap"] == round(100 * oracle.stats[0], 2)


def test_other_spellings_of_files_and_categories_change_nothing(file, score):
    expected = score(file)
    for image in file["images"]:
        image["file_name"] = "C:\\scans\\" + image["file_name"].replace("jpg", "PNG")
    for category in file["categories"][:32]:
        category["name"] = f"tooth_{dentition.universal_number(int(category['name']))}"
    file["categories"].append({"id": 99, "name": "caries"})
    file["annotations"].append(file["annotations"][0] | {"category_id": 99})
    assert [score(file)[name] for name in ("fa", "coco_ap")] == [
        expected["fa"],
        expected["coco_ap"],
    ]


def test_boxes_alone_get_no_mask_metric(file, score):
    expected = score(file)["box_fa"]
    del file["annotations"][0]["segmentation"]
    assert score(file)["fa"] < expected == score(file)["box_fa"]
    for each in file["annotations"][1:]:
        del each["segmentation"]
    assert (score(file)["fa"], score(file)["box_fa"]) == (None, expected)


def test_a_study_that_the_file_lacks_counts_as_an_empty_chart(file, score):
    gone = file["images"].pop()["id"]
    file["annotations"] = [each for each in file["annotations"] if each["image_id"] != gone]
    numbers = score(file)
    assert numbers["counts"]["refused"] == 1 and numbers["fa"] <= round(100 * 27 / 47, 2)


def test_min_score_leaves_out_unlikely_objects(file, score):
    expected = score(file)["fa"]
    file["annotations"] += [each | {"score": 0.001} for each in file["annotations"]]
    assert score(file)["fa"] < 51 and score(file, min_score=0.002)["fa"] == expected


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda f: f["images"][0].update(width=1300), "1300 x 640, but the dataset's is 1280"),
        (
            lambda f: [each.update(file_name="other.png") for each in f["images"]],
            "no object on any",
        ),
        (lambda f: [each.update(file_name="51.png") for each in f["images"]], "both study 51"),
        (lambda f: [each.update(name="tooth") for each in f["categories"]], "no category is"),
        (lambda f: f["annotations"][0].pop("score"), "objects have no `score`"),
        (lambda f: f["annotations"][0].update(segmentation=[], bbox=[]), "no `bbox`"),
        (lambda f: f["annotations"][0].update(category_id=0), "category_id 0"),
        (lambda f: f.pop("images"), "not in the COCO format"),
    ],
)
def test_a_faulty_file_is_named_with_its_cause(file, score, spoil, cause):
    spoil(file)
    with pytest.raises(OpgError, match=f"tool.json: .*{cause}"):
        score(file)


@pytest.mark.parametrize("flags", [["--predictions=a.json", "--model=run"], ["--min_score=0.5"]])
def test_flags_that_would_be_ignored_are_wrong_usage(flags, opg_command):
    assert opg_command("evaluate", "--data_dir=d", "--output_dir=o", *flags)[0] == 2
