"""Tooth localization: Model Garden's Mask R-CNN, keeping all that Eq. 1 needs."""

from typing import Any

import tensorflow as tf
import tf_keras
from official.vision.configs import common, decoders, maskrcnn
from official.vision.modeling import factory
from official.vision.ops import anchor, box_ops

from opg import dentition
from opg.config import Localization
from opg.modeling import inputs, resnet
from opg.modeling.numbering import NumberingHead

Levels = dict[str, tf.Tensor]  # by the log of their stride

_BOX_CODING = [10.0, 10.0, 5.0, 5.0]  # the weights with which Garden encodes the head's targets


def garden_config(settings: Localization) -> maskrcnn.MaskRCNN:
    """Our settings in Model Garden's terms."""
    return maskrcnn.MaskRCNN(
        num_classes=dentition.NUM_DETECTION_CLASSES,
        min_level=settings.min_level,
        max_level=settings.max_level,
        anchor=maskrcnn.Anchor(
            aspect_ratios=[0.3, 0.55, 1.0] if settings.tall_anchors else [0.5, 1.0, 2.0],
            anchor_size=settings.anchor_size,
        ),
        decoder=decoders.Decoder(type="fpn", fpn=decoders.FPN(num_filters=settings.pyramid_width)),
        rpn_head=maskrcnn.RPNHead(num_filters=settings.pyramid_width),
        roi_generator=maskrcnn.ROIGenerator(
            pre_nms_top_k=settings.proposals,
            num_proposals=settings.proposals,
            test_pre_nms_top_k=settings.candidates,
            test_num_proposals=settings.candidates,
            use_batched_nms=True,
        ),
        roi_sampler=maskrcnn.ROISampler(
            num_sampled_rois=settings.sampled_proposals,
            foreground_fraction=settings.foreground_share,
        ),
        # The paper gives an object one box, whatever its class.
        detection_head=maskrcnn.DetectionHead(
            num_convs=0, num_fcs=2, fc_dims=settings.head_width, class_agnostic_bbox_pred=True
        ),
        mask_head=maskrcnn.MaskHead(
            num_convs=settings.mask_convs,
            num_filters=settings.mask_width,
            class_agnostic=not settings.class_masks,
        ),
        mask_sampler=maskrcnn.MaskSampler(num_sampled_masks=settings.sampled_masks),
        norm_activation=common.NormActivation(
            norm_momentum=resnet.NORM_MOMENTUM, norm_epsilon=resnet.NORM_EPSILON, use_sync_bn=False
        ),
    )


class _InFloat32(tf_keras.layers.Layer):
    """Runs a layer that handles boxes in float32: bfloat16 rounds x = 700 to 4 pixels."""

    def __init__(self, layer: tf_keras.layers.Layer) -> None:
        super().__init__(dtype="float32")
        self._layer = type(layer)(**layer.get_config(), dtype="float32")

    def call(self, *arguments: Any) -> Any:
        return self._layer(*tf.nest.map_structure(to_float32, arguments))


def to_float32(value: Any) -> Any:
    """Widens a floating-point tensor, and leaves anything else as it is."""
    return tf.cast(value, tf.float32) if tf.is_tensor(value) and value.dtype.is_floating else value


def build_mask_rcnn(settings: Localization, imagenet: bool = False) -> tf_keras.Model:
    """Mask R-CNN on the channels of `inputs.detector_input`, with all its weights created."""
    shape = settings.height, settings.width, inputs.detector_channels(settings)
    backbone = resnet.build_resnet(settings.depth, shape)
    if imagenet:
        resnet.load_imagenet(backbone, settings.depth)
    config = garden_config(settings)
    model = factory.build_maskrcnn(
        tf_keras.layers.InputSpec(shape=[None, *shape]), config, backbone=backbone
    )
    model.roi_generator = _InFloat32(model.roi_generator)
    model.roi_sampler = [_InFloat32(model.roi_sampler[0])]
    model.roi_aligner = _InFloat32(model.roi_aligner)
    model.mask_sampler = _InFloat32(model.mask_sampler)
    model.mask_roi_aligner = _InFloat32(model.mask_roi_aligner)

    def pooled(side: int) -> tf.Tensor:
        return tf.zeros([1, 1, side, side, settings.pyramid_width])

    model.detection_head[0](pooled(config.roi_aligner.crop_size))
    model.mask_head([pooled(config.mask_roi_aligner.crop_size), tf.zeros([1, 1])])
    if settings.numbering_layers:
        model.numbering_head = NumberingHead(settings.numbering_layers)
        one = tf.ones([1, 1])
        model.numbering_head(pooled(config.roi_aligner.crop_size), tf.ones([1, 1, 4]), one, one)
    return model


def class_layer(model: tf_keras.Model) -> tf_keras.layers.Dense:
    """The paper's "last layer": the one that gives the class logits."""
    return model.detection_head[0]._classifier


def anchor_boxes(settings: Localization) -> dict[str, tf.Tensor]:
    """[height, width, anchors * 4] for each level of the pyramid."""
    config = garden_config(settings).anchor
    return anchor.Anchor(
        settings.min_level,
        settings.max_level,
        config.num_scales,
        config.aspect_ratios,
        config.anchor_size,
        (settings.height, settings.width),
    ).multilevel_boxes


def extract(model: tf_keras.Model, joined: tf.Tensor) -> tuple[Levels, Levels, Levels]:
    """The feature pyramid of one image [1, height, width, channels], and the RPN's two outputs."""
    features = model.decoder(model.backbone(joined, training=False), training=False)
    scores, offsets = model.rpn_head(features, training=False)
    return features, scores, offsets


def propose(
    model: tf_keras.Model, settings: Localization, joined: tf.Tensor
) -> tuple[Levels, tf.Tensor, tf.Tensor]:
    """The pyramid, then every candidate's class logits [1, N, 34] and box [1, N, 4] in pixels."""
    size = tf.constant([[settings.height, settings.width]], tf.float32)
    features, scores, offsets = extract(model, joined)
    anchors = {level: boxes[None] for level, boxes in anchor_boxes(settings).items()}
    proposals, _ = model.roi_generator(offsets, scores, anchors, size, False)
    return features, *classify(model, settings, model.roi_aligner(features, proposals), proposals)


def classify(
    model: tf_keras.Model, settings: Localization, pooled: tf.Tensor, proposals: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The class logits and refined boxes of proposals, from the features within them."""
    logits, refinements = model.detection_head[0](pooled, training=False)
    boxes = box_ops.decode_boxes(to_float32(refinements), proposals, weights=_BOX_CODING)
    return to_float32(logits), box_ops.clip_boxes(boxes, [settings.height, settings.width])


def outline(model: tf_keras.Model, settings: Localization, pooled: tf.Tensor) -> tf.Tensor:
    """Probabilities within N boxes: [1, N, 28, 28, 34], or [1, N, 28, 28, 1] for all classes."""
    every_class = tf.tile(
        tf.range(dentition.NUM_DETECTION_CLASSES)[None, None], [1, pooled.shape[1], 1]
    )
    masks = model.mask_head([pooled, every_class], training=False)
    return tf.sigmoid(to_float32(masks if settings.class_masks else masks[..., None]))


def detect(
    model: tf_keras.Model, settings: Localization, joined: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Every candidate's logits, box from 0 to 1 and masks, with nothing suppressed.

    Garden's detection generator keeps one class and one mask an object, so this calls the heads.
    """
    features, logits, boxes = propose(model, settings, joined)
    masks = outline(model, settings, model.mask_roi_aligner(features, boxes))
    return logits, boxes / ([settings.height, settings.width] * 2), masks
