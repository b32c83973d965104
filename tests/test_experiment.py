import pytest

from opg import experiment
from opg.errors import UsageError


@pytest.mark.parametrize("name", experiment.experiment_names())
def test_every_experiment_loads_and_opens_with_its_command_time_and_scores(name):
    experiment.load_experiment(name)
    text = (experiment.EXPERIMENTS_DIR / f"{name}.flags").read_text()
    assert text.startswith(f"# opg train --experiment={name} ")
    assert "# Time: " in text and "# Expect: " in text


def test_paper_has_the_settings_of_the_papers_appendix():
    config = experiment.load_experiment("paper")
    stages = config.segmentation, config.localization, config.weak_supervision
    assert [(s.steps, s.learning_rate, s.weight_decay, s.batch_size) for s in stages] == [
        (12_000, 1e-5, 1e-4, 4),
        (100_000, 1e-3, 1e-4, 1),
        (150_000, 1e-5, 0, 1),
    ]
    assert (config.segmentation.optimizer, config.localization.optimizer) == ("adam", "sgd")


def test_a_flag_overrides_an_experiment_which_overrides_the_one_it_starts_from():
    config = experiment.load_experiment("paper_cpu_without_coherence", ["--localization.steps=7"])
    assert config.localization.steps == 7
    assert (config.weak_supervision.steps, config.charting.decoder) == (0, "nms")
    assert config.localization.height == 384


@pytest.mark.parametrize(
    "flag",
    [
        "--segmentation.depth=19",
        "--localization.height=100",
        "--segmentation.crop=1024",
        "--localization.learning_rate=nan",
        "--localization.sampled_masks=500",
        "--weak_supervision.samples=1",
        "--localization.colour=1",
        "--localization.functional_map=true",
        "--localization.numbering_layers=0",
    ],
)
def test_an_unknown_or_impossible_setting_is_refused_by_name(flag):
    with pytest.raises(UsageError, match=flag[2:].partition("=")[0]):
        experiment.load_experiment("compact", [flag])
