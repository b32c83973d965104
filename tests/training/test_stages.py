"""Real, tiny trainings of each stage."""

import dataclasses
import logging

import numpy as np
import pytest
import tensorflow as tf

from opg.config import Schedule
from opg.errors import OpgError
from opg.experiment import load_experiment
from opg.modeling import networks
from opg.training import loop, progress, run_folder
from opg.training.distribution.strategy import make_strategy
from opg.training.launch import Launch
from opg.training.stages.localization import detection_losses, localization_stage, segmenter
from opg.training.stages.segmentation import segmentation_stage

CONFIG = load_experiment("smoke")


def logged(stage_dir, tag):
    return [
        float(tf.make_ndarray(value.tensor))
        for path in sorted(stage_dir.glob("events*"))
        for event in tf.compat.v1.train.summary_iterator(str(path))
        for value in event.summary.value
        if value.tag == tag
    ]


@pytest.mark.parametrize("stage", ["segmentation", "localization"])
def test_training_lowers_the_loss(smoke_run, stage):
    losses = logged(smoke_run / stage, "total_loss")
    assert len(losses) == 4  # Each is the mean of ten steps.
    assert losses[-1] < 0.8 * losses[0]


def test_a_toothless_study_has_a_finite_detection_loss(studies, tmp_path):
    unet, detector = networks.build_networks(CONFIG, "float32")
    toothless = [dataclasses.replace(studies["72"], objects=())]
    stage = localization_stage(detector, CONFIG, toothless, tmp_path, segmenter(unet, CONFIG))
    batch = {
        name: tf.constant(array[None])
        for name, array in stage.prepare_examples(range(99))(0).items()
    }
    losses = detection_losses(detector, CONFIG.localization, batch)
    assert np.isfinite(losses["total_loss"]) and losses["mask_loss"] == 0


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_checkpoint(studies, tmp_path):
    strategy = make_strategy(1)
    with strategy.scope():
        unet, _ = networks.build_networks(CONFIG, "float32")
    stage = segmentation_stage(unet, CONFIG, [studies["72"]], tmp_path / "cache")
    examples = stage.prepare_examples(range(99))

    def spoilt(index):
        example = examples(index)
        return example | {"image": example["image"] * np.float32(np.nan if index >= 20 else 1)}

    stage = dataclasses.replace(stage, prepare_examples=lambda _: spoilt)
    with pytest.raises(OpgError, match="not finite at step 6"):
        loop.train_stage(stage, strategy, tmp_path, Launch(checkpoint_every=2))
    assert run_folder.saved_step(tmp_path) == 4
    saved = tf.train.load_checkpoint(tmp_path)
    assert all(
        np.isfinite(saved.get_tensor(n)).all()
        for n in saved.get_variable_to_shape_map()
        if "/" in n
    )


def test_the_rate_warms_up_then_falls_along_a_cosine():
    schedule = Schedule(steps=1000, learning_rate=2, warmup_steps=9, cosine_decay=True)
    rates = [loop.learning_rate(schedule, step) for step in (0, 9, 500, 999)]
    assert rates == pytest.approx([0.2, 2, 1, 0], abs=1e-3)


def test_a_long_stage_logs_its_step_status_and_time_left(monkeypatch, caplog):
    monkeypatch.setattr(progress, "SECONDS_A_LINE", 0)
    monkeypatch.setattr(logging.getLogger("opg"), "propagate", True)
    with caplog.at_level(logging.INFO, "opg"):
        steps = [*progress.logged(range(7, 9), "localization: step", 7, lambda: "loss 1.5")]
    assert steps == [7, 8]
    assert caplog.messages[-1] == "localization: step 9 of 9, loss 1.5, 0:00:00 left"
