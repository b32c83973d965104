"""Trains a plan's stages in turn. Each starts from the weight files of the stages before it."""

import contextlib
import dataclasses
import functools
import hashlib
import shutil
from pathlib import Path

import tensorflow as tf
import tf_keras

from opg.config import Config
from opg.errors import OpgError
from opg.files import file_digest, write_whole
from opg.modeling import class_layer, low_rank, networks, weights
from opg.training import loop, run_folder
from opg.training.compression import compress
from opg.training.distribution import cluster
from opg.training.distribution.strategy import make_strategy, precision_policy
from opg.training.examples import Segmenter
from opg.training.launch import Launch
from opg.training.plan import Plan
from opg.training.stages import weak_supervision
from opg.training.stages.frozen_layers import FrozenLayers
from opg.training.stages.localization import localization_stage, segmenter
from opg.training.stages.segmentation import segmentation_stage


def run_stages(plan: Plan, model_dir: Path, launch: Launch) -> dict[str, Path]:
    """Each stage goes on from its last checkpoint. Gives the weight file of each network."""
    sequence = _Sequence(plan, model_dir, launch)
    try:
        for name in plan.stages:
            sequence.run(name)
    except tf.errors.OpError as error:
        raise OpgError(f"{model_dir}: {name} stopped: {error.message}") from error
    finally:
        shutil.rmtree(sequence.cache_dir, ignore_errors=True)
        with contextlib.suppress(OSError):  # Another worker may still have its own in there.
            sequence.cache_dir.parent.rmdir()
    return sequence.files


class _Sequence:
    def __init__(self, plan: Plan, model_dir: Path, launch: Launch) -> None:
        self._plan, self._model_dir, self._launch = plan, model_dir, launch
        self._strategy = make_strategy(launch.num_replicas)
        # The latest weights of each network.
        self.files = {name: plan.origin / networks.WEIGHT_FILES[name] for name in plan.inherited}
        self.cache_dir = model_dir / "cache" / cluster.worker_name()
        # A killed run's maps may be of an earlier U-Net.
        shutil.rmtree(self.cache_dir, ignore_errors=True)

    def run(self, name: str) -> None:
        if name == "weak_supervision":
            self.files["localization"] = self._tune_class_layer()
        else:
            self.files[name] = self._train_network(name)

    def _train_network(self, name: str) -> Path:
        config, stage_dir = self._plan.config, self._model_dir / name
        saved = run_folder.saved_step(stage_dir)
        steps = max(saved, self._launch.last_step(getattr(config, name)))
        result = stage_dir / f"weights-{steps}.safetensors"
        if result.exists():
            return result
        tf_keras.utils.set_random_seed(config.seed)
        with self._strategy.scope():
            network = self._build(name, self.files.get(name), config.imagenet and not saved)
        loop.train_stage(
            self._stage(name, network, config), self._strategy, stage_dir, self._launch
        )
        # Reading a mirrored weight is a collective step, so every worker does it.
        content = weights.serialize_weights(network)
        if cluster.is_chief():
            # A network of `--init_from` may be compressed already.
            if getattr(config, name).kept_work < 1 and not low_rank.is_compressed(network):
                content = self._compressed(name, content, steps)
            _replace_result(result, content)
        return cluster.wait_for(result)

    def _compressed(self, name: str, content: bytes, steps: int) -> bytes:
        """One device does this, on examples that are new to the network."""
        write_whole(self.cache_dir / "uncompressed.safetensors", content)
        network = self._build(name, self.cache_dir / "uncompressed.safetensors")
        config = dataclasses.replace(self._plan.config, seed=self._plan.config.seed + 1)
        stage, stage_dir = self._stage(name, network, config), self._model_dir / name
        compress.compress_network(stage, getattr(config, name), steps, stage_dir, self._launch)
        return weights.serialize_weights(network)

    def _tune_class_layer(self) -> Path:
        config, stage_dir = self._plan.config, self._model_dir / "weak_supervision"
        detector = self.files["localization"]
        start = "".join(file_digest(self.files[name]) for name in networks.WEIGHT_FILES)
        start = hashlib.sha256(start.encode()).hexdigest()[:16]
        if cluster.is_chief():
            run_folder.begin_from(stage_dir, start)
        tf_keras.utils.set_random_seed(weak_supervision.stage_seed(config))
        # Making a mirrored variable is a collective step, so no worker is ahead of the chief.
        with self._strategy.scope():
            layer = class_layer.read_class_layer(detector).to_keras()

        def frozen_layers() -> FrozenLayers:
            if config.weak_supervision.pool_size:  # The chief fills a pool alone.
                first = class_layer.read_class_layer(detector).to_keras()
                network = self._build("localization", detector)
                return FrozenLayers(network, first, config.localization)
            with self._strategy.scope():
                network = self._build("localization", detector)
            return FrozenLayers(network, layer, config.localization)

        pool_dir = self._model_dir / run_folder.POOL / start
        stage = weak_supervision.weak_supervision_stage(
            layer,
            frozen_layers,
            config,
            self._plan.roles,
            self._segmenter(),
            self.cache_dir,
            pool_dir,
        )
        loop.train_stage(stage, self._strategy, stage_dir, self._launch)
        result = stage_dir / "weights.safetensors"
        if cluster.is_chief():
            tuned = class_layer.ClassLayer(*layer.get_weights())
            write_whole(result, class_layer.with_class_layer(detector, tuned))
        return result

    def _build(self, name: str, weight_file: Path | None, imagenet: bool = False) -> tf_keras.Model:
        imagenet = imagenet and not weight_file
        network = networks.build_network(name, self._plan.config, precision_policy(), imagenet)
        if weight_file:
            weights.load_weights(network, weight_file)
        return network

    def _stage(self, name: str, network: tf_keras.Model, config: Config) -> loop.Stage:
        roles = self._plan.roles
        if name == "segmentation":
            return segmentation_stage(network, config, roles.mapped, self.cache_dir / "mapped")
        cache_dir = self.cache_dir / "dense"
        return localization_stage(network, config, roles.dense, cache_dir, self._segmenter())

    def _segmenter(self) -> Segmenter:
        """Builds the U-Net only if a map is asked for."""

        @functools.cache
        def build() -> Segmenter:
            unet = self._build("segmentation", self.files["segmentation"])
            return segmenter(unet, self._plan.config)

        return lambda pixels: build()(pixels)


def _replace_result(result: Path, content: bytes) -> None:
    for earlier in result.parent.glob("weights-*.safetensors"):
        earlier.unlink()
    write_whole(result, content)
