"""The third stage: the class layer learns from present-or-missing labels (section 2.2)."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras

from opg import dentition
from opg.config import Config, WeakSupervision
from opg.data.study import Study
from opg.training.examples import DenseExamples, Examples, JoinedExamples, Segmenter, WeakExamples
from opg.training.loop import Stage, Tensors
from opg.training.roles import Roles, missing_column
from opg.training.stages.frozen_layers import WEAK, FrozenLayers
from opg.training.stages.pool import Pool
from opg.training.stages.reinforce import reinforce_loss


def weak_supervision_stage(
    layer: tf_keras.layers.Dense,
    build_frozen_layers: Callable[[], FrozenLayers],
    config: Config,
    roles: Roles,
    segment: Segmenter,
    cache_dir: Path,
    pool_dir: Path,
) -> Stage:
    """Trains `layer` on L_det of the dense studies, if there are any, plus L_DCR of the weak."""
    settings, seed = config.weak_supervision, stage_seed(config)
    labels = weak_labels(roles.weak, seed if settings.shuffle_labels else None)
    losses = functools.partial(class_layer_losses, layer, settings, labels)
    stage = functools.partial(Stage, "weak_supervision", settings, layer, layer.weights, 0)
    if settings.pool_size:
        pool = Pool(pool_dir, settings.pool_size, seed)
        # The pool is the same whatever the stage's own seed.
        pooled = functools.partial(_examples, config, roles, segment, cache_dir)

        def filled(indices: range) -> Pool:
            pool.fill(indices, pooled, build_frozen_layers)
            return pool

        return stage(filled, losses)
    frozen_layers, reseeded = build_frozen_layers(), dataclasses.replace(config, seed=seed)
    if not settings.coherence_weight:
        roles = dataclasses.replace(roles, weak=[])
    fresh = functools.partial(_examples, reseeded, roles, segment, cache_dir)
    return stage(fresh, lambda batch: losses(frozen_layers(batch)))


def stage_seed(config: Config) -> int:
    """Seeds the order of the examples, the sampled numberings and the shuffling of labels."""
    return int(np.random.default_rng([config.seed, config.weak_supervision.seed]).integers(2**31))


def weak_labels(studies: Sequence[Study], shuffle_seed: int | None) -> np.ndarray:
    """[studies, plain or mirrored, 32 sites]: 1 for a tooth that is present, 0, or NaN for unsure.

    With a `shuffle_seed`, every study gets the labels of another.
    """
    present = 1 - np.reshape([missing_column(study) for study in studies], (-1, 32))
    if shuffle_seed is not None:
        order = np.random.default_rng(shuffle_seed).permutation(len(studies))
        present[order] = present[np.roll(order, 1)]
    return np.stack([present, present[:, dentition.MIRRORED_SITE_ORDER]], 1).astype(np.float32)


def class_layer_losses(
    layer: tf_keras.layers.Dense, settings: WeakSupervision, labels: np.ndarray, frozen: Tensors
) -> Tensors:
    """L = L_det + L_DCR, from the outputs of `FrozenLayers`, with each gradient's norm."""
    terms, logged = {}, {}
    with tf.GradientTape(persistent=True) as tape:
        if "features" in frozen:
            # No other term of L_det depends on the class layer.
            logits = layer(frozen["features"])
            each = tf.nn.sparse_softmax_cross_entropy_with_logits(frozen["classes"], logits)
            terms["detection"] = tf.reduce_mean(each)
        if settings.coherence_weight:
            loss, logged["reward"] = _coherence_loss(layer, settings.samples, labels, frozen)
            terms["coherence"] = settings.coherence_weight * loss
    for name, loss in terms.items():
        logged[f"{name}_loss"] = loss
        logged[f"{name}_gradient"] = tf.norm(tape.gradient(loss, layer.kernel))
    return {"total_loss": sum(terms.values()), **logged}


def _coherence_loss(
    layer: tf_keras.layers.Dense, samples: int, labels: np.ndarray, frozen: Tensors
) -> tuple[tf.Tensor, tf.Tensor]:
    """L_DCR an object, as L_det's class term is a mean over its regions; and the mean reward."""
    each = []
    for n, count in enumerate(tf.unstack(frozen[WEAK + "count"])):
        features, boxes, masks = (
            frozen[WEAK + name][n, :count] for name in ("features", "boxes", "masks")
        )
        present = tf.gather_nd(labels, [frozen[WEAK + "study"][n], frozen[WEAK + "mirrored"][n]])
        masks = tf.cast(masks, tf.float32) / 255
        loss, reward = reinforce_loss(layer(features), boxes, masks, present, samples)
        each.append([loss / tf.cast(tf.maximum(count, 1), tf.float32), reward])
    loss, reward = tf.unstack(tf.reduce_mean(each, axis=0))
    return loss, reward


def _examples(
    config: Config, roles: Roles, segment: Segmenter, cache_dir: Path, indices: Sequence[int]
) -> Examples:
    sources: dict[str, Examples] = {}
    if roles.dense:
        sources[""] = DenseExamples(roles.dense, config, cache_dir / "dense", segment, indices)
    if roles.weak:
        sources[WEAK] = WeakExamples(roles.weak, config, cache_dir / "weak", segment, indices)
    return JoinedExamples(sources)
